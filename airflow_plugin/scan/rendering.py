"""Renders a task's templates without a run, and tells when their lineage depends on one."""

import copy
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cache
from itertools import islice, product
from typing import Any, NoReturn

import pendulum
from airflow.sdk.definitions.xcom_arg import XComArg
from airflow.sdk.execution_time.context import ConnectionAccessor, MacrosAccessor, VariableAccessor
from airflow.sdk.plugins_manager import integrate_macros_plugins

from airflow_plugin.capture.recording import VALUE

MAX_MAPPED_TASKS = 1024
"""Airflow's own default limit."""
_FIELDS = (
    "sql",
    "sql1",
    "sql2",
    "preoperator",
    "destination_table",
    "insert_args",
    "database",
    "hook_params",
)
# They differ in every part, and in their weekday.
_DATES = (pendulum.datetime(2024, 3, 13, 4, 5, 6), pendulum.datetime(2025, 8, 21, 15, 16, 17))
_PREVIOUS = ("start_date", "end_date", "data_interval_start", "data_interval_end")
_STAND_IN = "lineal_unknown"
_COMPARED_STAND_IN = re.compile(rf"([<>=]\s*|\blimit\s+){_STAND_IN}_\w\b", re.I)
# An apostrophe in a comment would open a string, and two dashes in a string a comment.
_COMMENT_LINE = re.compile(r"^\s*--.*", re.M)
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.S)
_RUN_NAMES = (
    *("asset_state_store", "dag_run", "inlet_events", "loop", "outlet_events", "partition_key", "run_id"),
    *("task_instance", "task_instance_key_str", "task_state_store", "ti", "triggering_asset_events"),
)


class NeedsRunError(Exception):
    """The message says what only a run can tell. It holds no value."""


class _Unknown:
    """Stands for a value that only a run has, and for all that is taken from it."""

    def __init__(self, mark: str) -> None:
        self._mark = mark

    def __getattr__(self, name: str) -> "_Unknown":
        # Jinja's sandbox asks these of whatever it calls.
        if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> "_Unknown":
        return self

    def __str__(self) -> str:
        return f"{_STAND_IN}_{self._mark}"

    def __bool__(self, *_: object) -> NoReturn:
        raise NeedsRunError("its template branches or loops on a value of the run")

    __getitem__ = __call__
    __iter__ = __eq__ = __contains__ = __bool__


def expansions(task: Any) -> list[Any]:
    """The operators that a task stands for: itself, or those that it is mapped to."""
    if not hasattr(task, "partial_kwargs"):
        return [task]
    given = task.expand_input.value
    if any(XComArg.iter_xcom_references(task.expand_input)):
        if not isinstance(given, dict):
            raise NeedsRunError("it is mapped over another task's result")
        given = {name: [_Unknown("a")] if isinstance(each, XComArg) else each for name, each in given.items()}
    if isinstance(given, dict):
        names = list(given)
        lists = [each.items() if isinstance(each, dict) else each for each in given.values()]
        given = (dict(zip(names, values, strict=True)) for values in product(*lists))
    options = list(islice(given, MAX_MAPPED_TASKS + 1))
    if len(options) > MAX_MAPPED_TASKS:
        raise NeedsRunError(f"it is mapped to over {MAX_MAPPED_TASKS} tasks")
    return [task.unmap(each) for each in options]


def rendered(task: Any) -> Any:
    """A copy of the operator with its SQL and connections rendered. The DAG's own stays as it is."""
    fields = {name: getattr(task, name) for name in task.template_fields if _bears_on_lineage(name)}
    other = copy.copy(task)
    vars(other).update(copy.deepcopy(fields) if _is_plain(fields, task) else _settled(task, fields))
    return other


def default_params(task: Any) -> dict[str, Any]:
    """None where there is no default. Reading them by key would validate each, which is slow."""
    given = {name: each.params.get_param(name) for each in (task.dag, task) for name in each.params}
    return {name: param.value if param.has_value else None for name, param in given.items()}


def _bears_on_lineage(field: str) -> bool:
    return field in _FIELDS or field.endswith("conn_id")


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield value


def _is_plain(fields: Mapping[str, Any], task: Any) -> bool:
    return all(
        isinstance(leaf, str) and "{" not in leaf and not leaf.endswith(tuple(task.template_ext))
        for leaf in _leaves(fields)
    )


def _settled(task: Any, fields: dict[str, Any]) -> dict[str, Any]:
    if any(isinstance(leaf, XComArg | _Unknown) or callable(leaf) for leaf in _leaves(fields)):
        raise NeedsRunError("its SQL or its connection is computed in the run")
    try:
        # Variables and connections may be secret, so they are read only if a name depends on them.
        return _same_in_any_run(task, fields, reads_variables=False)
    except Exception:
        return _same_in_any_run(task, fields, reads_variables=True)


def _same_in_any_run(task: Any, fields: dict[str, Any], reads_variables: bool) -> dict[str, Any]:
    jinja = task.get_template_env()
    jinja.from_string = cache(jinja.from_string)
    first, second = (
        task.render_template(fields, _context(task, date, _Unknown(mark), reads_variables), jinja)
        for date, mark in zip(_DATES, "ab", strict=True)
    )
    for name in fields:
        is_sql = name.startswith("sql") or name == "preoperator"
        if is_sql:
            first[name], second[name] = _with_values(first[name]), _with_values(second[name])
        forms = (
            [_form(str(leaf)) if is_sql else leaf for leaf in _leaves(each[name])] for each in (first, second)
        )
        if next(forms) != next(forms):
            raise NeedsRunError(f"a name in its `{name}` depends on the date or another value of the run")
    return dict(first)


def _with_values(sql: Any) -> Any:
    """What a column is compared with is taken to be a value."""
    if isinstance(sql, list | tuple):
        return [_with_values(each) for each in sql]
    return _COMPARED_STAND_IN.sub(r"\g<1>0", sql) if isinstance(sql, str) else sql


def _form(sql: str) -> str:
    """The text without its values and comments. File names stay."""
    return _COMMENT.sub("", VALUE.sub(r"\1", _COMMENT_LINE.sub("", sql)))


def _context(task: Any, date: Any, unknown: _Unknown, reads_variables: bool) -> dict[str, Any]:
    integrate_macros_plugins()
    variables = {
        "json": VariableAccessor(deserialize_json=True),
        "value": VariableAccessor(deserialize_json=False),
    }
    earlier = date - timedelta(days=1)
    return {
        **dict.fromkeys(_RUN_NAMES, unknown),
        **dict.fromkeys(("logical_date", "partition_date", "data_interval_start"), date),
        **{f"prev_{name}_success": earlier for name in _PREVIOUS},
        "data_interval_end": date + timedelta(days=1),
        "ds": date.strftime("%Y-%m-%d"),
        "ds_nodash": date.strftime("%Y%m%d"),
        "ts": date.isoformat(),
        "ts_nodash": date.strftime("%Y%m%dT%H%M%S"),
        "ts_nodash_with_tz": date.strftime("%Y%m%dT%H%M%S%z"),
        "dag": task.dag,
        "task": task,
        "inlets": task.inlets,
        "outlets": task.outlets,
        "macros": MacrosAccessor(),
        # A parameter without a default is given when the DAG is triggered.
        "params": {name: unknown if value is None else value for name, value in default_params(task).items()},
        "var": variables if reads_variables else unknown,
        "conn": ConnectionAccessor() if reads_variables else unknown,
    }
