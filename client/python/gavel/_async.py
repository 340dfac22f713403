"""The asyncio client. It mirrors the blocking one, and both leave every decision to _flows."""

import asyncio
import contextlib
import functools
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from typing import Any, ParamSpec, TypeVar

import httpx
from typing_extensions import Self, Unpack

from . import _flows, _guard, _wire
from ._call import Call
from ._types import GavelError, Proposal, Segment, Spotlight, TaskOptions, Verdict

P = ParamSpec("P")
T = TypeVar("T")


class AsyncClient:
    """Client, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 300,
        hold: float | None = 0,
        verify: ssl.SSLContext | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(**_wire.settings(url, key), verify=verify or True)
        self._timeout, self._hold = timeout, hold

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the connections."""
        await self._http.aclose()

    async def judge(self, call: Call, **proposal: Unpack[Proposal]) -> Verdict:
        """Waits for the verdict on a call. An approval must be redeemed before the call runs."""
        return await self._run(_flows.judge(call, proposal, self._timeout))

    async def await_review(self, verdict: Verdict, timeout: float | None = None) -> Verdict:
        """Returns an escalation once it is resolved, or as it stands after timeout seconds."""
        return await self._run(_flows.await_review(verdict, timeout))

    async def redeem(self, proposal_id: str, call: Call) -> None:
        """Spends an approval. It succeeds once, and only for the approved call."""
        await self._run(_flows.redeem(proposal_id, call, call.digest))

    async def authorise(self, call: Call, **proposal: Unpack[Proposal]) -> Call:
        """Judges, redeems and returns the call to run, which an analyst may have modified. Raises Refused."""
        return await self._run(_flows.authorise(call, proposal, self._timeout, self._hold))

    async def resume(self, proposal_id: str, call: Call) -> Call:
        """Finishes authorise for a call that was held, in this process or another. Raises Refused."""
        return await self._run(_flows.resume(proposal_id, call, self._timeout, self._hold))

    async def withdraw(self, proposal_id: str) -> None:
        """Takes back a proposal: its case leaves the analysts' queue, and an unused approval ends."""
        await self._run(_flows.withdraw(proposal_id))

    async def open_task(self, request: str = "", **options: Unpack[TaskOptions]) -> str:
        """Starts a task with the user's request and returns its id."""
        return await self._run(_flows.open_task({**options, "task": request}))

    async def append(self, task_id: str, segments: Sequence[Segment] = (), *, messages: Sequence[Any] = ()) -> None:
        """Adds what the agent has read to a task."""
        await self._run(_flows.append(task_id, {"segments": segments, "messages": messages}))

    async def close_task(self, task_id: str) -> None:
        """Ends a task, erases its context and withdraws its cases."""
        await self._run(_flows.close_task(task_id))

    @contextlib.asynccontextmanager
    async def task(self, request: str = "", **options: Unpack[TaskOptions]) -> AsyncIterator[str]:
        """Opens a task in which guarded functions propose their calls and record their results."""
        task_id = await self.open_task(request, **options)
        try:
            with _guard.using({"task_id": task_id}):
                yield task_id
        finally:
            with contextlib.suppress(GavelError):  # The work is done, and the server erases an idle task itself.
                await self.close_task(task_id)

    def guard(self, tool: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
        """Decorates a function so that it runs only on a redeemed approval. The tool's name is the function's."""
        signature = _guard.signature(tool, asynchronous=True)

        @functools.wraps(tool)
        async def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            proposal, invocation = _guard.current(), _guard.Invocation(signature, args, kwargs)
            call = await self.authorise(Call(tool.__name__, invocation.arguments), **proposal)
            bound = invocation.bind(call)
            try:
                with _guard.running(proposal):
                    result = await tool(*bound.args, **bound.kwargs)
            except Exception as error:
                await self._run(_flows.record(proposal, call, error))
                raise
            await self._run(_flows.record(proposal, call, result))
            return result

        return guarded

    async def spotlight(self, text: str, mode: str = "") -> Spotlight:
        """Marks untrusted text as data for one of your own prompts."""
        return await self._run(_flows.spotlight(text, mode))

    async def _run(self, flow: _flows.Flow[T]) -> T:
        result: T
        try:
            step = next(flow)
            while True:
                try:
                    reply = await self._perform(step)
                except GavelError as error:
                    step = flow.throw(error)
                else:
                    step = flow.send(reply)
        except StopIteration as end:
            result = end.value
        return result

    async def _perform(self, step: _wire.Request | float) -> dict[str, Any]:
        if not isinstance(step, _wire.Request):
            await asyncio.sleep(step)
            return {}
        exchange = _wire.Exchange(step)
        try:
            async with self._http.stream(**exchange.options) as response:
                async for chunk in response.aiter_bytes():
                    exchange.feed(chunk)
        except httpx.HTTPError as error:
            raise _wire.unreachable(error) from error
        return exchange.finish(response)
