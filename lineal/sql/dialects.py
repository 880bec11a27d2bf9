"""Where databases differ in what a name means. sqlglot knows their syntax, but not this."""

import re
import threading
from dataclasses import dataclass
from functools import cache

from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from lineal.sql.limits import SPARE_NODES
from lineal.sql.names import CaseRules, case_rules
from lineal.sql.placeholders import reading_placeholders
from lineal.sql.sqlglot_mode import leave_array_joins

_FAMILIES = {
    "bigquery": "bigquery",
    "duckdb": "duckdb",
    "hive": "spark",
    "mysql": "mysql",
    "athena": "trino",
    "oracle": "oracle",
    "postgres": "postgres",
    "presto": "trino",
    "redshift": "redshift",
    "snowflake": "snowflake",
    "sqlite": "sqlite",
    "tsql": "tsql",
}
_DEFAULT_SCHEMAS = {"duckdb": "main", "snowflake": "PUBLIC", "spark": "default", "tsql": "dbo"}
_NILADIC = "default current_user current_role current_schema current_catalog session_user"
_PSEUDO_COLUMNS = {
    "bigquery": "_table_suffix _partitiontime _partitiondate _file_name",
    "duckdb": "rowid user",
    "oracle": "rowid rownum level sysdate systimestamp user",
    "postgres": "ctid xmin xmax cmin cmax tableoid user",
    "redshift": "sysdate user current_user_id",
    "snowflake": "metadata$filename metadata$file_row_number metadata$file_last_modified metadata$action "
    "metadata$isupdate metadata$row_id metadata$start_scan_time",
    "spark": "_metadata",
    "sqlite": "rowid _rowid_ oid",
    "trino": "$path $file_size $file_modified_time $partition $bucket",
    "tsql": "system_user user $action",
}


class Readers(threading.local):
    """Each thread's tokenizer and parser. Making them costs as much as reading a short statement."""

    def __init__(self, dialect: Dialect, tokenizer: type[Tokenizer]) -> None:
        self.tokenizer = tokenizer(dialect)
        self.parser: Parser = dialect.parser(max_nodes=SPARE_NODES, error_message_context=0)


@dataclass(frozen=True)
class Rules:
    name: str
    family: str
    """The dialect that this one derives from, such as `spark` for Databricks."""
    dialect: Dialect
    tokenizer: type[Tokenizer]
    readers: Readers
    comment_marks: tuple[re.Pattern[str], ...]
    case: CaseRules
    default_schema: str | None
    pseudo_columns: frozenset[str]
    """Bare words, in lower case, that need no table to supply them."""
    doubtful_names: frozenset[str]
    """Normalised names that in some places are a unit, a function or a keyword, and no column."""
    select_sees_aliases: bool
    where_sees_aliases: bool
    using_columns_lead: bool
    implicit_recursion: bool
    has_row_values: bool
    matches_fields_by_name: bool


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DATE_PARTS = word_set(
    "year quarter month week day hour minute second millisecond microsecond nanosecond epoch dow doy "
    "dayofweek dayofyear isoweek isoyear weekday yy yyyy qq mm wk dd hh mi ss ms"
)


@cache
def rules_of(name: str) -> Rules:
    dialect = Dialect.get_or_raise(name)
    ancestors = (base.__name__.lower() for base in type(dialect).__mro__)
    family = next((_FAMILIES[base] for base in ancestors if base in _FAMILIES), "")
    # sqlglot turns the rest of a command such as CALL into one token, which would hide its literals.
    base = Dialect.get_or_raise("trino").tokenizer_class if name == "athena" else dialect.tokenizer_class
    tokenizer: type[Tokenizer] = type("Tokenizer", (reading_placeholders(base),), {"COMMANDS": set()})
    marks = ["{#", *(mark if isinstance(mark, str) else mark[0] for mark in tokenizer.COMMENTS)]
    leave_array_joins(dialect.parser_class)
    case, units = case_rules(name), dialect.DATE_PART_MAPPING
    parser = dialect.parser_class
    keywords = (
        *parser.NO_PAREN_FUNCTION_PARSERS,
        *parser.OPERATION_MODIFIERS,
        *parser.TRIM_TYPES,
        "unbounded",
    )
    doubtful = (*DATE_PARTS, *units, *units.values(), *keywords)
    return Rules(
        name=name,
        family=family,
        dialect=dialect,
        tokenizer=tokenizer,
        readers=Readers(dialect, tokenizer),
        comment_marks=tuple(re.compile(re.escape(mark)) for mark in marks),
        case=case,
        default_schema=_DEFAULT_SCHEMAS.get(family),
        pseudo_columns=word_set(f"{_NILADIC} {_PSEUDO_COLUMNS.get(family, '')}"),
        doubtful_names=frozenset(map(case.column, doubtful)),
        select_sees_aliases=family in ("", "duckdb", "redshift", "snowflake", "spark"),
        where_sees_aliases=family in ("", "duckdb", "redshift", "snowflake", "sqlite"),
        using_columns_lead=family not in ("duckdb", "sqlite"),
        implicit_recursion=family in ("oracle", "snowflake", "sqlite", "tsql"),
        has_row_values=family in ("", "bigquery", "duckdb", "postgres"),
        matches_fields_by_name=family not in ("bigquery", "spark", "trino"),
    )
