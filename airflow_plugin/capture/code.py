"""Identifies a task's code as it was written, before any template was rendered."""

import hashlib
import inspect
import linecache
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from airflow_plugin.capture.statements import texts_of
from lineal.model.observation import Code

# Values rather than code, and often secret.
_VALUE_FIELDS = ("env", "env_vars", "environment", "hook_params", "parameters", "vars")
_INCLUDED = re.compile(r"""\{%[-+]?\s*(?:include|import|from|extends)\s+["']([^"']+)["']""")
_SQL = re.compile(
    r"\s*(?:--|/\*|(?:select|with|insert|create|merge|update|delete|copy|truncate|drop)\s)", re.I
)


def code_of(task: Any) -> Code:
    dag = task.dag
    # The running task is a rendered copy.
    written = dag.task_dict.get(task.task_id, task)
    fields = {
        name: _as_written(written, name) for name in sorted(task.template_fields) if name not in _VALUE_FIELDS
    }
    templates = list(strings_in(fields))
    functions = python_functions(task)
    pieces = [class_of(task).__name__, *templates, *_template_helpers(dag, templates)]
    pieces += (piece for function in functions for piece in _function_pieces(function))
    # Each checkout, and each version of a bundle, has a folder of its own.
    text = "\0".join(pieces).replace(_bundle_folder(dag).rstrip("/") or "\0", "")
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
    if sql := texts_of(fields.get("sql")):
        return Code(digest, "sql", ";\n\n".join(sql), _relative_path(dag, dag.fileloc))
    if functions:
        code = functions[0].__code__
        return Code(digest, "python", None, _relative_path(dag, code.co_filename), *_line_span(code))
    return Code(digest, "python", None, _relative_path(dag, dag.fileloc))


def class_of(task: Any) -> Any:
    """The operator's class, also of a mapped task that is not expanded yet."""
    return task.operator_class if hasattr(task, "partial_kwargs") else type(task)


def python_functions(task: Any) -> list[FunctionType]:
    """The task's callable, then the functions of the same file that it reaches."""
    callable_: Any = getattr(task, "python_callable", None) or _as_written(task, "python_callable")
    first = inspect.unwrap(getattr(callable_, "func", callable_)) if callable_ else None
    first = getattr(first, "__func__", first)
    functions = [first] if isinstance(first, FunctionType) else []
    for function in functions:
        for value in _referenced_values(function):
            is_new = isinstance(value, FunctionType) and value not in functions
            if is_new and value.__code__.co_filename == function.__code__.co_filename:
                functions.append(value)
    return functions


def names_used(function: FunctionType) -> list[str]:
    return [name for code in _nested(function.__code__) for name in code.co_names]


def _as_written(task: Any, name: str) -> object:
    if not hasattr(task, "partial_kwargs"):
        return getattr(task, name, None)
    expanded = getattr(task.expand_input, "value", None)
    return task.partial_kwargs.get(name, expanded.get(name) if isinstance(expanded, dict) else None)


def strings_in(value: object) -> Iterator[str]:
    """The text in a field. Other objects are left out: dates and addresses differ from parse to parse."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if texts := list(strings_in(item)):
                yield from (str(key), *texts)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)


def _template_helpers(dag: Any, templates: list[str]) -> Iterator[str]:
    """The files that the templates include, and the DAG's macros that they call."""
    texts = [text for text in templates if "{" in text]
    seen = set()
    for text in texts:
        for name in _INCLUDED.findall(text):
            if name not in seen:
                seen.add(name)
                environment = dag.get_template_env()
                # A missing file is for the rendering to report.
                with suppress(LookupError):
                    texts.append(environment.loader.get_source(environment, name)[0])
                    yield texts[-1]
    macros: Mapping[str, object] = {**(dag.user_defined_macros or {}), **(dag.user_defined_filters or {})}
    for name, macro in macros.items():
        if isinstance(macro, FunctionType) and any(name in text for text in texts):
            yield from _function_pieces(macro)


def _function_pieces(function: FunctionType) -> Iterator[str]:
    """Its source, and the SQL that it takes from outside itself."""
    first, last = _line_span(function.__code__)
    yield "".join(linecache.getlines(function.__code__.co_filename, function.__globals__)[first - 1 : last])
    yield from (
        value for value in _referenced_values(function) if isinstance(value, str) and _SQL.match(value)
    )


def _referenced_values(function: FunctionType) -> Iterator[Any]:
    yield from (function.__globals__.get(name) for name in names_used(function))
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _line_span(code: CodeType) -> tuple[int, int]:
    # Far cheaper than `inspect.getsourcelines`, which tokenizes the file.
    ends = (position[1] or 0 for nested in _nested(code) for position in nested.co_positions())
    return code.co_firstlineno, max(code.co_firstlineno, *ends)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _bundle_folder(dag: Any) -> str:
    return str(dag.fileloc.removesuffix(dag.relative_fileloc or os.path.basename(dag.fileloc)))


def _relative_path(dag: Any, path: str) -> str:
    """The path within the DAG's bundle; of a file outside it, the name alone."""
    bundle = _bundle_folder(dag)
    return path.removeprefix(bundle) if path.startswith(bundle) else os.path.basename(path)
