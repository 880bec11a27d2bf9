import random
from pathlib import Path

import pytest
import sqlglot

from lineal.sql.masking import mask_template
from lineal.sql.names import normalise_column, normalise_table
from lineal.sql.types import canonical_type
from tests.sql.resolving import direct, last, script


def names(tables):
    return sorted(".".join(table.parts) for table in tables)


def test_a_swap_leaves_one_effect():
    sql = """drop table if exists n; create table n as select a as x from t; alter table w rename to old;
        alter table n rename to w; drop table old"""
    (effect,) = [effect for effect in script(sql, "postgres").effects if effect.target]
    assert (effect.target.parts, names(effect.inputs), direct(effect)) == (("w",), ["t"], "x=t.a")


@pytest.mark.parametrize(
    ("dialect", "sql", "table"),
    [
        ("postgres", 'set search_path to "S", z; select a from T', "db.S.t"),
        ("snowflake", "use database o; select a from t", "O.PUBLIC.T"),
        ("duckdb", "attach 'o.db'; select a from O.K", "o.main.k"),
        ("tsql", "select a from O..[T]", "o.dbo.t"),
        ("bigquery", "select a from `p-1.D.T`", "p-1.D.T"),
    ],
)
def test_names_are_completed(dialect, sql, table):
    assert names(last(sql, dialect, database="db", search_path=("s",)).inputs) == [table]


@pytest.mark.parametrize(
    "bad", ["insert into w select a b c from t join u on", "insert into w select a from t, u where 'x"]
)
def test_a_bad_statement_keeps_its_tables_and_spares_its_neighbours(bad):
    before, broken, after = script(f"select a from t; {bad}; select d from u where e = 'y'").statements
    assert (direct(before), direct(after)) == ("a=t.a", "d=u.d")
    assert (broken.target.parts, names(broken.inputs)) == (("w",), ["t", "u"])
    assert broken.gap.startswith("unparsed")


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "select 'hunter2', $x$hunter2$x$ as p, E'\\'hunter2' as q from t -- hunter2"),
        ("postgres", "do $$ begin update w set x = 'hunter2'; end $$; call p('hunter2')"),
        ("postgres", "select 'a; select 'hunter2'; select 1"),
        ("mysql", 'select "hunter2" from t # hunter2'),
        ("bigquery", 'select """hunter2""" as p, r"hunter2" as q'),
        ("duckdb", "create secret (secret hunter2); attach 'password=hunter2' as p"),
        (
            "duckdb",
            "select list_transform(a, v -> 'hunter2') as l from 'https://me:hunter2@h/f.csv?s=hunter2'",
        ),
        ("redshift", "copy t from 's3://b/k' credentials 'hunter2'"),
    ],
)
def test_no_secret_survives(dialect, sql, caplog):
    assert "hunter2" not in repr(script(sql, dialect, mask=lambda _: "***")) + caplog.text


def test_masking_keeps_layout_and_paths():
    resolved = script("select a ->> 'k' as v -- c\n  from t where b = 'x'", mask=lambda _: "*")
    assert resolved.masked == "select a ->> 'k' as v\n  from t where b = '*'"
    assert resolved.shape == script("select a->>'k' as v from t where b='y';").shape


def test_templates_are_masked():
    text = "select '{{ f('s') }}', {{ g('s') }} -- it's\nfrom {{ ref('t') }} where a = 'open"
    assert (
        mask_template(text, "postgres", lambda _: "*")
        == "select '*', {{ g('*') }} \nfrom {{ ref('t') }} where a = '*'"
    )


def test_case_rules():
    assert normalise_table(["Db", "T"], [False, True], "snowflake") == ("DB", "T")
    assert [normalise_table(["T"], None, d)[0] for d in ("duckdb", "bigquery", "mysql")] == ["t", "T", "T"]
    assert [normalise_column("Id", d) for d in ("mysql", "bigquery", "postgres")] == ["id", "id", "Id"]


@pytest.mark.parametrize(
    ("dialect", "one", "other", "is_same"),
    [
        ("postgres", "character varying(20)", "VARCHAR(20)", True),
        ("postgres", "timestamp(3) with time zone", "timestamptz(3)", True),
        ("snowflake", "NUMBER(38,0)", "integer", True),
        ("duckdb", "text[]", "VARCHAR[]", True),
        ("postgres", "text", "varchar", False),
        ("postgres", "int4", "int8", False),
        ("postgres", "timestamp", "timestamptz", False),
    ],
)
def test_types(dialect, one, other, is_same):
    assert (canonical_type(one, dialect) == canonical_type(other, dialect)) is is_same


def test_mangled_sql_always_gets_an_answer():
    rng = random.Random(0)
    cases = [
        line.split(" | ")[:2] for line in Path(__file__).with_name("direct.txt").read_text().splitlines()
    ]
    noise = [word for _, sql in cases for word in sql.split()] + ["'", '"', ";", "/*", "$$"] * 20
    for dialect, sql in rng.choices(cases, k=1500):
        words = sql.split()
        position = rng.randrange(1, len(words))
        words[position : position + rng.choice([0, 1, 9])] = rng.choices(noise, k=2)
        assert script(f"select 1; {' '.join(words)}", dialect, mask=lambda _: "*").statements


@pytest.mark.parametrize(
    "sql",
    [
        'select "hunter2", upper("hunter2") from t where c = "hunter2"',
        'select case when a like "%hunter2" then "hunter2" else a || "-hunter2" end from mystery',
        'update mystery set a = "hunter2" where b in ("hunter2", "x")',
        'select "hunter2", upper("hunter2") as k from mystery',
        'insert into mystery values ("hunter2")',
        'create table n (p text default "hunter2")',
        'pragma key = "hunter2"',
        'select a b c "hunter2" from "t"',
    ],
)
def test_sqlite_strings_in_double_quotes_are_masked(sql):
    resolved = script(sql, "sqlite", mask=lambda _: "***")
    assert "hunter2" not in f"{resolved.masked} {resolved.statements}"
    assert "hunter2" not in mask_template(sql, "sqlite", lambda _: "***")


def test_commands_of_psql_end_with_their_line():
    sql = "\\set on 1\nselect a from t;\n\\copy w from 'f.csv' csv\nselect d from u"
    first, copy, second = script(sql, "postgres").statements
    assert (direct(first), names(copy.inputs), direct(second)) == ("a=t.a", ["f.csv"], "d=u.d")


@pytest.mark.parametrize(
    ("dialect", "sql", "inputs"),
    [
        ("mysql", "load data infile 'f.csv' into table w (x, @q) set y = @q * 2", ["f.csv"]),
        ("snowflake", "show tables ->> select name from $1", []),
        ("sqlite", "create virtual table n using fts5(p); insert into n select a from t", ["t"]),
    ],
)
def test_unknown_columns_are_not_guessed(dialect, sql, inputs):
    statement = last(sql, dialect)
    assert (statement.columns, names(statement.inputs), bool(statement.gap)) == ([], inputs, True)


@pytest.mark.parametrize("rest", ["from {{ ref('t') }}", "from t {% if x %} where b {% endif %}"])
def test_a_template_is_named_as_the_cause(rest):
    assert "Jinja" in last(f"select a {rest}", "postgres").gap


def test_a_cursor_reads_its_query():
    sql = "declare c cursor local for select a from t open c fetch next from c into @v close c"
    assert [direct(effect) for effect in script(sql, "tsql").effects] == ["a=t.a"]


def test_a_file_has_one_name():
    statement = script("from './in/../in/a.csv', read_csv('in//a.csv')").statements[0]
    assert [file.parts for file in statement.inputs] == [("in/a.csv",)]


def test_unpivot_into_writes_nothing():
    assert script("unpivot t on a, b into name n value v").statements[0].target is None


def test_other_users_of_sqlglot_see_no_change():
    sql = "SELECT z FROM t, t.a AS z"
    script(sql, "bigquery")
    assert "UNNEST(t.a)" in sqlglot.transpile(sql, "bigquery")[0]


def test_a_sqlite_template_keeps_its_table_names():
    masked = mask_template('select "t"."a" from "t" where b = "x"', "sqlite", lambda _: "***")
    assert masked == """select "t"."a" from "t" where b = '***'"""


@pytest.mark.parametrize("dialect", ["postgres", "redshift", "duckdb"])
@pytest.mark.parametrize("values", ["$1,$2", "$10::int,$11||$12", "($1),(1<$2)", "$low,$high"])
def test_adjacent_placeholders_open_no_dollar_quote(dialect, values):
    sql = f"insert into w values ({values}); insert into w select a, $q$it's $1,$2$q$ from t"
    resolved = script(sql, dialect, mask=lambda text: text.upper())
    assert list(map(direct, resolved.statements))[1:] == ["x=t.a y=constant"]
    assert [column.name for column in resolved.statements[0].columns] == ["x", "y"]
    assert f"({values})" in resolved.masked and "S $1,$2" in resolved.masked


@pytest.mark.parametrize(
    "value",
    ["extract($1 from a)", "a-date $1", "a+interval $1 day", "a-timestamp with time zone $1"],
)
def test_a_placeholder_may_stand_where_a_string_did(value):
    assert direct(last(f"insert into w select {value}, b->>$2 from t", "postgres")) == "x=t.a y=t.b"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rows_in_a_dump_are_neither_sql_nor_kept(newline):
    dump = "COPY t (a, b, c) FROM stdin;\n1\tit's; hunter2\t\\N\n\\.\n\ninsert into w select a, b from t;\n"
    resolved = script(dump.replace("\n", newline) * 2, "postgres", mask=lambda _: "***")
    assert [each.gap for each in resolved.statements] == [None] * 4
    assert direct(resolved.statements[-1]) == "x=t.a y=t.b"
    assert "hunter2" not in resolved.masked


def test_mysqls_client_may_end_statements_with_another_mark():
    sql = """
        DELIMITER $$
        create procedure p() begin insert into w select d, e from u; delete from u; end$$
        insert into w select a, b from t $$
        DELIMITER ;
        insert into w select b, c from t;
    """
    assert list(map(direct, script(sql, "mysql").effects)) == ["x=t.a y=t.b", "x=t.b y=t.c"]


def test_an_unparsed_insert_without_a_name_has_no_target():
    assert last("insert into (((kept 'x' from").target is None
