"""Resolves SQL against a small schema, and writes the answers compactly."""

from lineal.sql.names import normalise_column
from lineal.sql.result import Session
from lineal.sql.script import resolve_script

TABLES = {"t": "a b c", "u": "a d e", "w": "x y"}


def script(sql, dialect="duckdb", mask=None, tables=TABLES, **session):
    def columns_of(table):
        names = tables.get(table.parts[-1].lower())
        return names and [normalise_column(name, dialect, quoted=False) for name in names.split()]

    return resolve_script(sql, Session(dialect, columns_of, mask=mask, **session))


def last(sql, dialect="duckdb", **options):
    return script(sql, dialect, **options).statements[-1]


def short(column):
    return f"{column.table.parts[-1]}.{column.column}".lower()


def direct(statement):
    """Such as `a=t.a n=t.b+t.c k=constant`; `?` stands for a gap."""

    def sources(column):
        reason = column.reason if column.reason in (None, "constant", "indirect") else "?"
        return "+".join(filter(None, [*sorted(map(short, column.direct)), reason]))

    return " ".join(f"{column.name.lower()}={sources(column)}" for column in statement.columns)


def steering(pairs):
    return " ".join(sorted(f"{short(column)}:{kind}" for column, kind in pairs))
