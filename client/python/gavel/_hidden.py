"""Finds the values that would reach a tool but are not in its call's JSON."""

import contextlib
import dataclasses
import importlib
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from ._call import is_secret, snapshot

_ABSENT = object()
_MAX_PATHS = 32


def hidden_paths(arguments: Mapping[str, Any]) -> list[str]:
    """Names each secret, and each field that a model's JSON leaves out or rewrites. A mapping's keys stand as *."""
    shown = snapshot(arguments)
    paths = {path for name, value in arguments.items() for path in _compare(value, shown.get(name, value), str(name))}
    return sorted(paths)[:_MAX_PATHS]


def _compare(value: Any, shown: Any, path: str) -> Iterator[str]:
    if shown is _ABSENT or is_secret(value):
        yield path
    elif (fields := _fields(value)) is not None:
        if fields.keys() == {"root"} and getattr(value, "__pydantic_root_model__", False):
            shown = {"root": shown}
        for name, field in fields.items():
            yield from _compare(field, _member(value, shown, name), f"{path}.{name}")
    elif isinstance(value, Mapping):
        yield from _compare_all(list(value.values()), list(shown.values()) if isinstance(shown, dict) else None, path)
    elif isinstance(value, list | tuple | set | frozenset | deque):
        yield from _compare_all(list(value), shown, path)
    elif not _shows(value, shown):
        yield path


def _shows(value: Any, shown: Any) -> bool:
    """Whether shown is one of a single value's usual JSON forms, and not what a serializer put in its place."""
    if value is None or value == shown or str(value) == shown:
        return True
    with contextlib.suppress(TypeError, ValueError):
        if snapshot(value) == shown:
            return True
    with contextlib.suppress(ImportError, ValueError):
        return bool(importlib.import_module("pydantic_core").to_jsonable_python(value) == shown)
    return False


def _compare_all(values: list[Any], shown: Any, path: str) -> Iterator[str]:
    if not isinstance(shown, list) or len(shown) != len(values):
        yield path
        return
    for value, item in zip(values, shown, strict=True):
        yield from _compare(value, item, path + ".*")


def _fields(value: Any) -> dict[str, Any] | None:
    """Returns a dataclass's fields, or those of a Pydantic model that are not just the programmer's defaults."""
    if hasattr(value, "model_fields_set"):
        declared = type(value).model_fields
        return {
            name: field for name, field in value if name in value.model_fields_set or _has_grown(field, declared[name])
        }
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _has_grown(field: Any, declared: Any) -> bool:
    """Whether a default has been changed in place, which Pydantic does not count as setting it."""
    mutable = isinstance(field, list | dict | set) or hasattr(field, "model_fields_set")
    return mutable and field != declared.get_default(call_default_factory=True, validated_data={})


def _member(owner: Any, shown: Any, name: str) -> Any:
    if not isinstance(shown, dict):
        return _ABSENT
    alias = getattr(getattr(type(owner), "model_fields", {}).get(name), "serialization_alias", None)
    return shown.get(name, shown.get(alias, _ABSENT))
