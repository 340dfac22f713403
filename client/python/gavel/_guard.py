"""Turns a Python function's call into a proposal, and the approved call back into arguments."""

import contextlib
import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from ._call import Call, plain, same
from ._types import GavelError, Proposal

_current: ContextVar[Proposal] = ContextVar("gavel_context")


@contextlib.contextmanager
def using(proposal: Proposal) -> Iterator[None]:
    token = _current.set(proposal)
    try:
        yield
    finally:
        _current.reset(token)


# While a guarded tool runs: its proposal's transcript, and the user's request if that is known.
_parent: ContextVar[tuple[object, str]] = ContextVar("gavel_parent")


@contextlib.contextmanager
def running(proposal: Proposal, request: str = "") -> Iterator[None]:
    """Marks the time in which a tool runs. An agent that starts within it is a sub-agent."""
    _, request = _parent.get((None, "" if proposal.get("sub_agent") else request))
    token = _parent.set((proposal.get("messages", object()), request))
    try:
        yield
    finally:
        _parent.reset(token)


def attributed(context: Mapping[str, Any]) -> Mapping[str, Any]:
    """Marks a context that began within a tool as a sub-agent's, unless the caller has said either way."""
    if (parent := _parent.get(None)) is None or "sub_agent" in context or "task_id" in context:
        return context
    messages, request = parent
    if context.get("messages") is messages:
        return context
    marked = {**context, "task": request, "sub_agent": True}
    if prompt := context.get("task"):  # Beside another prompt it would count as the user's.
        if context.get("messages") or context.get("system"):
            marked["messages"] = [{"role": "user", "content": prompt}, *context.get("messages", ())]
        else:
            marked["segments"] = [{"type": "user_input", "text": prompt}, *context.get("segments", ())]
    return marked


def history(messages: Sequence[Any], rest: Proposal | None = None) -> contextlib.AbstractContextManager[None]:
    """Makes guarded functions send this transcript, as it stands at each call, and the rest of a proposal."""
    return using({**(rest or {}), "messages": messages})


def current() -> Proposal:
    # Going on without one would let a result bypass the task of a thread that did not inherit it.
    if (proposal := _current.get(None)) is None:
        raise GavelError(
            "a guarded tool was called outside client.task() and gavel.history(); "
            "a new thread needs contextvars.copy_context().run"
        )
    return proposal


def signature(tool: Callable[..., Any], *, asynchronous: bool) -> inspect.Signature:
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        raise TypeError(f"{tool.__name__} yields, so its result cannot be recorded: return it instead")
    if inspect.iscoroutinefunction(tool) != asynchronous:
        raise TypeError("Client.guard takes a plain function, and AsyncClient.guard an async one")
    return inspect.signature(tool)


class Invocation:
    """One call of a guarded function. Defaults are the programmer's, and are not proposed."""

    def __init__(self, signature: inspect.Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        self._signature = signature
        self._rest = next((p.name for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD), "")
        named = dict(signature.bind(*args, **kwargs).arguments)
        first = next(iter(signature.parameters), "")
        self._receiver = {first: named.pop(first)} if first in ("self", "cls") else {}
        extra = named.pop(self._rest, {})
        if named.keys() & extra.keys():
            raise TypeError("an argument is given both by position and by name")
        self.arguments: dict[str, Any] = named | extra

    def bind(self, approved: Call) -> inspect.BoundArguments:
        """Returns the approved arguments, as the caller's own objects wherever those still say the same."""
        values: dict[str, Any] = {}
        for name, value in approved.arguments.items():
            own = self.arguments.get(name)
            values[name] = own if same(own, value) else value
        declared = self._signature.parameters.keys() - {self._rest, *self._receiver}
        extra = {name: values.pop(name) for name in values.keys() - declared}
        if extra and not self._rest:
            raise TypeError(f"{approved.name} takes no argument {min(extra)!r}, which the approved call has")
        bound = self._signature.bind_partial()
        bound.arguments.update(self._receiver | values | ({self._rest: extra} if extra else {}))
        bound.apply_defaults()
        return bound


def as_text(result: Any) -> str:
    """Returns what the agent may read of a tool's result or error."""
    if isinstance(result, str | Exception):
        return str(result)
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    try:
        return json.dumps(result, default=plain, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(result)
