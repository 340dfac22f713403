"""A tool call, and the digest that ties a verdict to it."""

import dataclasses
import datetime
import enum
import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from decimal import Decimal
from typing import Any


@dataclasses.dataclass(frozen=True)
class Call:
    """A tool's name and its arguments."""

    name: str
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def parse(cls, name: str, arguments: str) -> "Call":
        """Reads arguments from the JSON string that OpenAI sends."""
        return cls(name, json.loads(arguments or "{}", object_pairs_hook=_unique))

    @property
    def digest(self) -> str:
        """SHA-256 over the call's canonical JSON (RFC 8785), with every digit of an integer kept."""
        return "sha256:" + hashlib.sha256(canonical(self).encode()).hexdigest()


def _unique(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(members)) < len(members):
        raise ValueError("the call's arguments repeat a key")
    return unique


def is_secret(value: Any) -> bool:
    """Whether a value is one of Pydantic's secrets, which prints as a mask."""
    return hasattr(value, "get_secret_value")


def plain(value: Any) -> Any:
    """Converts one level of the types that tools commonly take to what JSON can hold."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, uuid.UUID) or is_secret(value):
        return str(value)
    if isinstance(value, Decimal):
        # As a number where that loses nothing, so that amount limits apply.
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    raise TypeError(f"Gavel cannot judge a value of type {type(value).__name__}: it has no JSON form")


encode = json.JSONEncoder(default=plain, allow_nan=False).encode


def snapshot(value: Any) -> Any:
    """Returns a copy of value made only of JSON's types."""
    return json.loads(encode(value), object_pairs_hook=_unique)


def same(a: Any, b: Any) -> bool:
    """Whether two values are one to Gavel. The first test is far quicker, and usually enough."""
    return encode(a) == encode(b) or canonical(a) == canonical(b)


def canonical(value: Any) -> str:
    """Returns the one JSON text that all equal values share."""
    return _canonical(snapshot(value))


_quote = json.JSONEncoder(ensure_ascii=False).encode


def _canonical(value: Any) -> str:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{_quote(key)}:{_canonical(value[key])}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_canonical, value)) + "]"
    if isinstance(value, float):
        return _number(value)
    if type(value) is int:
        return str(value)
    return _quote(value)


def _number(value: float) -> str:
    """Writes a float as ECMAScript does, which RFC 8785 requires."""
    if value == 0:
        return "0"
    text = repr(value)
    if 1e-6 <= abs(value) < 1e21:
        return (format(Decimal(text), "f") if "e" in text else text).removesuffix(".0")
    return text.replace("e-0", "e-")
