"""One spelling for each column type, so that two sources' words for it are not taken for drift."""

import re
from functools import lru_cache

_COMMON = {
    "int": "integer, int4, serial, serial4, int32",
    "bigint": "int8, int64, bigserial, serial8",
    "smallint": "int2, smallserial, serial2, int16",
    "decimal": "numeric, dec, number",
    "double": "double precision, float8, float64",
    "real": "float4",
    "boolean": "bool",
    "varchar": "character varying, char varying, varchar2",
    "char": "character, bpchar",
    "varbit": "bit varying",
    "timestamp": "timestamp without time zone",
    "timestamptz": "timestamp with time zone",
    "time": "time without time zone",
    "timetz": "time with time zone",
}
_OWN = {
    "postgres": {"double": "float"},
    "redshift": {"double": "float", "varchar": "text, nvarchar", "char": "nchar", "varbyte": "varbinary"},
    "duckdb": {
        "varchar": "text, string, char, bpchar, character, nvarchar",
        "real": "float",
        "timestamp": "datetime",
        "bigint": "long",
        "tinyint": "int1",
        "blob": "bytea, binary, varbinary",
    },
    "snowflake": {
        "decimal": "int, integer, bigint, smallint, tinyint, byteint, fixed",
        "double": "float, float4, real",
        "varchar": "text, string, char, character, nvarchar, nchar",
        "timestamp": "timestamp_ntz, timestampntz, datetime",
        "timestamptz": "timestamp_tz",
        "timestamp_ltz": "timestampltz, timestamp with local time zone",
        "binary": "varbinary",
    },
    "bigquery": {
        "bigint": "int, integer, smallint, tinyint, byteint",
        "double": "float",
        "bignumeric": "bigdecimal",
        "struct": "record",
    },
    "spark": {"bigint": "long", "smallint": "short", "tinyint": "byte", "real": "float"},
    "mysql": {"double": "real", "tinyint": "bool, boolean"},
    "tsql": {"double": "float", "rowversion": "timestamp"},
}
_DEFAULT_PARAMETERS = {
    "postgres": {"char": "1", "timestamp": "6", "timestamptz": "6", "time": "6"},
    "redshift": {"char": "1", "varchar": "256", "decimal": "18,0"},
    "duckdb": {"decimal": "18,3"},
    "snowflake": {
        "decimal": "38,0",
        "varchar": "16777216",
        "timestamp": "9",
        "timestamptz": "9",
        "time": "9",
    },
    "spark": {"decimal": "10,0"},
    "mysql": {"decimal": "10,0", "char": "1"},
    "trino": {"decimal": "38,0", "timestamp": "3", "timestamptz": "3", "time": "3"},
    "tsql": {"decimal": "18,0", "datetime2": "7", "double": "53"},
}
_PARAMETERS = re.compile(r" ?\(([\w ,]*)\)")
_NESTED = re.compile(r"(?:struct|row|map|array|union) ?[(<]")


@lru_cache(maxsize=4096)
def canonical_type(spelling: str, dialect: str) -> tuple[str, tuple[str, ...]]:
    """The base type and its parameters. Parameters that only repeat the default are left out."""
    text = " ".join(spelling.lower().split())
    family = {"databricks": "spark", "presto": "trino", "athena": "trino"}.get(dialect, dialect)
    if text.endswith("[]"):
        base, parameters = canonical_type(text[:-2], dialect)
        return f"{base}[]", parameters
    if _NESTED.match(text):
        return re.sub(r" ?([(<>),:]) ?", r"\1", text), ()
    found = _PARAMETERS.search(text)
    parameters = tuple(found[1].replace(" ", "").split(",")) if found else ()
    base = _base(text.replace(found[0], "", 1) if found else text, family)
    if base == "decimal" and len(parameters) == 1:
        parameters += ("0",)
    is_ignored = (family == "duckdb" and base == "varchar") or (family == "mysql" and "int" in base)
    is_default = ",".join(parameters) == _DEFAULT_PARAMETERS.get(family, {}).get(base)
    return base, () if is_ignored or is_default else parameters


def _base(name: str, family: str) -> str:
    for synonyms in (_OWN.get(family, {}), _COMMON):
        for base, others in synonyms.items():
            if name in others.split(", "):
                return base
    return name
