from markdown_it import MarkdownIt

from lineal.analysis.diff.markdown import MAX_BYTES, render
from lineal.model.diff import Diff, Edit
from lineal.model.impact import Affected

NASTY = 'a|b \\| `c` <img src=x> @all [x](http://x) "] --> evil\n```\n# h'


def report(name, count):
    owners = [f"{name}{number}" for number in range(count)]
    affected = [
        Affected(
            name=each, type=name, hops=1, effect="breaks", columns=owners, owners=owners, path=[name, each]
        )
        for each in owners
    ]
    changes = [
        Edit(dataset=name, column=each, kind="logic", before=name, after=each, cause=name) for each in owners
    ]
    return render(Diff(changes=changes, affected=affected, owners=owners, unknown=[], notes=[name]))


def test_users_text_stays_text():
    tokens = MarkdownIt("commonmark").enable("table").parse(report(NASTY, 1))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("evil" in child.content for child in inline if child.type == "text")
    (graph,) = (token.content for token in tokens if token.type == "fence")
    assert (graph.count('"'), graph.count("-->"), graph.count("<")) == (4, 1, 0)


def test_a_huge_report_fits_a_comment_and_says_what_is_left_out():
    text = report("é" * 500, 300)
    assert len(text.encode()) <= MAX_BYTES
    assert "more; `lineal diff --json` lists all." in text


def test_a_long_expression_shows_where_it_differs():
    edit = Edit(dataset="t", column="c", kind="logic", before="x + " * 200 + "11", after="x + " * 200 + "22")
    assert "x + 22`" in render(Diff(changes=[edit], affected=[], owners=[], unknown=[]))
