"""The blocking client."""

import contextlib
import functools
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar

import httpx
from typing_extensions import Self, Unpack

from . import _flows, _guard, _wire
from ._call import Call
from ._types import GavelError, Proposal, Segment, Spotlight, TaskOptions, Verdict

P = ParamSpec("P")
T = TypeVar("T")


class Client:
    """Calls one Gavel server with one key, by default GAVEL_URL and GAVEL_KEY. Threads may share it.

    timeout bounds the wait for a verdict. hold is how long an escalated call waits for an analyst: not at all by
    default, and with None until the review expires. Both are in seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 300,
        hold: float | None = 0,
        verify: ssl.SSLContext | None = None,
    ) -> None:
        self._http = httpx.Client(**_wire.settings(url, key), verify=verify or True)
        self._timeout, self._hold = timeout, hold

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections."""
        self._http.close()

    def judge(self, call: Call, **proposal: Unpack[Proposal]) -> Verdict:
        """Waits for the verdict on a call. An approval must be redeemed before the call runs."""
        return self._run(_flows.judge(call, proposal, self._timeout))

    def await_review(self, verdict: Verdict, timeout: float | None = None) -> Verdict:
        """Returns an escalation once it is resolved, or as it stands after timeout seconds."""
        return self._run(_flows.await_review(verdict, timeout))

    def redeem(self, proposal_id: str, call: Call) -> None:
        """Spends an approval. It succeeds once, and only for the approved call."""
        self._run(_flows.redeem(proposal_id, call, call.digest))

    def authorise(self, call: Call, **proposal: Unpack[Proposal]) -> Call:
        """Judges, redeems and returns the call to run, which an analyst may have modified. Raises Refused."""
        return self._run(_flows.authorise(call, proposal, self._timeout, self._hold))

    def resume(self, proposal_id: str, call: Call) -> Call:
        """Finishes authorise for a call that was held, in this process or another. Raises Refused."""
        return self._run(_flows.resume(proposal_id, call, self._timeout, self._hold))

    def withdraw(self, proposal_id: str) -> None:
        """Takes back a proposal: its case leaves the analysts' queue, and an unused approval ends."""
        self._run(_flows.withdraw(proposal_id))

    def open_task(self, request: str = "", **options: Unpack[TaskOptions]) -> str:
        """Starts a task with the user's request and returns its id."""
        return self._run(_flows.open_task({**options, "task": request}))

    def append(self, task_id: str, segments: Sequence[Segment] = (), *, messages: Sequence[Any] = ()) -> None:
        """Adds what the agent has read to a task."""
        self._run(_flows.append(task_id, {"segments": segments, "messages": messages}))

    def close_task(self, task_id: str) -> None:
        """Ends a task, erases its context and withdraws its cases."""
        self._run(_flows.close_task(task_id))

    @contextlib.contextmanager
    def task(self, request: str = "", **options: Unpack[TaskOptions]) -> Iterator[str]:
        """Opens a task in which guarded functions propose their calls and record their results."""
        task_id = self.open_task(request, **options)
        try:
            with _guard.using({"task_id": task_id}):
                yield task_id
        finally:
            with contextlib.suppress(GavelError):  # The work is done, and the server erases an idle task itself.
                self.close_task(task_id)

    def guard(self, tool: Callable[P, T]) -> Callable[P, T]:
        """Decorates a function so that it runs only on a redeemed approval. The tool's name is the function's."""
        signature = _guard.signature(tool, asynchronous=False)

        @functools.wraps(tool)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            proposal, invocation = _guard.current(), _guard.Invocation(signature, args, kwargs)
            call = self.authorise(Call(tool.__name__, invocation.arguments), **proposal)
            bound = invocation.bind(call)
            try:
                with _guard.running(proposal):
                    result = tool(*bound.args, **bound.kwargs)
            except Exception as error:
                self._run(_flows.record(proposal, call, error))
                raise
            self._run(_flows.record(proposal, call, result))
            return result

        return guarded

    def spotlight(self, text: str, mode: str = "") -> Spotlight:
        """Marks untrusted text as data for one of your own prompts."""
        return self._run(_flows.spotlight(text, mode))

    def _run(self, flow: _flows.Flow[T]) -> T:
        result: T
        try:
            step = next(flow)
            while True:
                try:
                    reply = self._perform(step)
                except GavelError as error:
                    step = flow.throw(error)
                else:
                    step = flow.send(reply)
        except StopIteration as end:
            result = end.value
        return result

    def _perform(self, step: _wire.Request | float) -> dict[str, Any]:
        if not isinstance(step, _wire.Request):
            time.sleep(step)
            return {}
        exchange = _wire.Exchange(step)
        try:
            with self._http.stream(**exchange.options) as response:
                for chunk in response.iter_bytes():
                    exchange.feed(chunk)
        except httpx.HTTPError as error:
            raise _wire.unreachable(error) from error
        return exchange.finish(response)
