"""The privacy report for an auditor: one page that needs nothing else, or CSV."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape

from lineal.analysis.privacy.wording import NO_TAGS, PAST, form_of, path_of
from lineal.analysis.spreadsheet import to_csv
from lineal.model.privacy import Exposure, PrivacyReport, Reading

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STAGES = {
    "enters": "Where it enters",
    "lives": "Where it lives",
    "leaves": "Where it leaves",
    "possible": "Possible exposure, behind a gap in lineage",
}
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --soft: light-dark(#57606a, #9da7b1) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.5rem; border-bottom: 2px solid var(--line) }
h3 { font-size: 1rem; margin: 1.5rem 0 .25rem } p, th, small { color: var(--soft) }
table { border-collapse: collapse; width: 100%; table-layout: fixed; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: .35rem .75rem .35rem 0; overflow-wrap: anywhere;
  border-bottom: 1px solid var(--line) }
.places th:nth-child(1) { width: 46% } .places th:nth-child(2), .places th:nth-child(3) { width: 9% }
small { display: block } tr { break-inside: avoid }
.unmasked { color: light-dark(#b3261e, #ff8a80) } .masked { color: light-dark(#1a7f37, #56d364) }
.possible { color: light-dark(#8a5a00, #e3b341) }
"""


class _Markup(str):
    """Text that is escaped already."""


def audit_csv(report: PrivacyReport) -> str:
    """A row for each tag at each place."""
    heads = "tag stage dataset type column form via jobs owners reason lineage_as_of tags_as_of"
    rows = [[tag, *_place_cells(each)] for each in report.exposures for tag in each.tags]
    rows += [
        [tag, "read", None, "job", None, form_of(each), each.column, each.job, each.owners, None]
        for each in report.readings
        for tag in each.tags
    ]
    rows += [
        [tag, "declassified", None, None, each.column, None, None, None, each.by, each.reason]
        for each in report.declassified
        for tag in each.tags
    ]
    times = [each.isoformat(timespec="seconds") for each in (report.at, report.made_at)]
    return to_csv(heads.split(), (row + times for row in sorted(rows, key=lambda row: str(row[0]))))


def _place_cells(entry: Exposure) -> list[object]:
    place = entry.stage, entry.dataset_name, entry.dataset_type, entry.column_name
    return [*place, form_of(entry), " > ".join(entry.via), entry.jobs, entry.owners, entry.reason]


def audit_html(report: PrivacyReport) -> str:
    by_tag: dict[str, dict[str, list[Exposure]]] = defaultdict(lambda: {stage: [] for stage in _STAGES})
    for each in report.exposures:
        for tag in each.tags:
            by_tag[tag]["possible" if each.possible else each.stage].append(each)
    kinds = sorted(by_tag.items())
    totals = [
        [
            _Markup(f'<a href="#kind-{number}">{escape(tag)}</a>'),
            *(f"{len(each):,}" for each in stages.values()),
        ]
        for number, (tag, stages) in enumerate(kinds)
    ]
    body = [
        "<h1>Personal data audit</h1>",
        _element("p", f"Environment {report.environment}, as of {report.at:%Y-%m-%d %H:%M} UTC."),
        _element("p", f"Made on {report.made_at:%Y-%m-%d}. {PAST}") if report.is_past else "",
        _table(("Kind", "Enters", "Lives", "Leaves", "Possible"), totals) or _element("p", NO_TAGS),
    ]
    for number, (tag, stages) in enumerate(kinds):
        body.append(f'<h2 id="kind-{number}">{escape(tag)}</h2>')
        for stage, exposures in stages.items():
            heads = "Place", "Type", "Form", "Written by", "Owners"
            body += _section("h3", _STAGES[stage], _table(heads, map(_place_row, exposures), "places"))
        read = ((e.job, e.column, _form(e), _owners(e.owners)) for e in report.readings if tag in e.tags)
        title = "Selected by jobs with no known output"
        body += _section("h3", title, _table(("Job", "Column", "Form", "Owners"), read))
    return _page("\n".join(body + _appendices(report)))


def _appendices(report: PrivacyReport) -> list[str]:
    stopped = ((e.column, ", ".join(e.tags), e.reason or "", e.by or "") for e in report.declassified)
    suggested = ((each.column, each.looks_like, each.tag) for each in report.suggestions)
    return [
        *_section("h2", "Declassified", _table(("Column", "Tags", "Reason", "By"), stopped)),
        *_section(
            "h2", "Untagged, but suggested by name", _table(("Column", "Looks like", "Tag"), suggested)
        ),
    ]


def _place_row(entry: Exposure) -> Sequence[str]:
    details = filter(None, (path_of(entry), entry.reason))
    place = _Markup(escape(entry.column) + "".join(_element("small", each) for each in details))
    return place, entry.dataset_type, _form(entry), ", ".join(entry.jobs), _owners(entry.owners)


def _form(entry: Exposure | Reading) -> _Markup:
    return _Markup(f'<span class="{form_of(entry)}">{form_of(entry)}</span>')


def _owners(owners: list[str]) -> str:
    return ", ".join(owners) or "no owner"


def _section(level: str, title: str, content: str) -> list[str]:
    return [_element(level, title), content] if content else []


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "plain") -> str:
    def row(cells: Sequence[str], name: str) -> str:
        return f"<tr>{''.join(_element(name, cell) for cell in cells)}</tr>"

    lines = "\n".join(row(cells, "td") for cells in rows)
    return (
        lines and f'<table class="{kind}"><thead>{row(heads, "th")}</thead><tbody>\n{lines}</tbody></table>'
    )


def _element(name: str, text: str) -> str:
    return f"<{name}>{text if isinstance(text, _Markup) else escape(text)}</{name}>"


def _page(body: str) -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Personal data audit</title><style>{_STYLE}</style></head>
<body>{body}</body></html>
"""
