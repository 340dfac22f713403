"""The conversations with Gavel, free of I/O so that the sync and async clients share them.

A flow yields a Request, and gets its reply or its error back, or it yields a number of seconds to sleep.
"""

import math
import secrets
import time
from collections.abc import Generator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from ._call import Call, snapshot
from ._guard import as_text, attributed
from ._hidden import hidden_paths
from ._types import APIError, BadReply, GavelError, Proposal, Refused, Spotlight, Unavailable, Verdict, Withheld
from ._wire import POLL_WAIT, Request, read_id, read_verdict

T = TypeVar("T")
Flow = Generator[Request | float, dict[str, Any], T]

_WAIT = f"?wait={POLL_WAIT}s"
# These carry a request over a server's restart or a short spell at the rate limit.
_RETRIES = 6
_PAUSE = 0.1


def _send(request: Request, *, repeatable: bool = False) -> Flow[dict[str, Any]]:
    """Tries again at the rate limit and, if sending twice is harmless, after a lost connection or a server's fault."""
    for attempt in range(_RETRIES):
        try:
            return (yield request)
        except (APIError, Unavailable) as error:
            status, asked = (error.status, error.retry_after) if isinstance(error, APIError) else (503, 0)
            pause = max(asked, _PAUSE * 2**attempt)
            in_time = pause < min(POLL_WAIT, request.deadline - time.monotonic())
            if not (in_time and (status == 429 or (repeatable and status >= 500))):
                raise
        yield pause
    return (yield request)


def _path(collection: str, name: str) -> str:
    # A dot is escaped too, or a task named ".." would be read as a step up the path.
    return f"/v1/{collection}/{quote(name, safe='').replace('.', '%2E')}"


def _poll(proposal_id: str, query: str, deadline: float) -> Flow[dict[str, Any]]:
    request = Request("GET", _path("proposals", proposal_id) + query, deadline=deadline)
    reply = yield from _send(request, repeatable=True)
    if read_id(reply) != proposal_id:
        raise BadReply("the server's answer is about another proposal")
    return reply


def judge(call: Call, proposal: Proposal, timeout: float) -> Flow[Verdict]:
    deadline, digest, body = time.monotonic() + timeout, call.digest, {**attributed(proposal), "call": call}
    if hidden := hidden_paths(call.arguments):
        body["hidden_arguments"] = hidden
    reply = yield from _send(Request("POST", "/v1/proposals" + _WAIT, body, deadline))
    return (yield from _await_verdict(reply, digest, deadline))


def _await_verdict(reply: dict[str, Any], digest: str, deadline: float) -> Flow[Verdict]:
    while "verdict" not in reply:
        proposal_id = read_id(reply)
        yield _PAUSE  # A server that is shutting down answers without waiting.
        reply = yield from _poll(proposal_id, _WAIT, deadline)
    return read_verdict(reply, digest)


def await_review(verdict: Verdict, timeout: float | None) -> Flow[Verdict]:
    """Returns the verdict once it is resolved, or as it stands after timeout seconds."""
    end = math.inf if timeout is None else time.monotonic() + timeout
    while verdict.pending and (left := end - time.monotonic()) > 0:
        reply = yield from _poll(verdict.id, f"?wait={min(left, POLL_WAIT):.3f}s&until=resolved", math.inf)
        if (verdict := read_verdict(reply, verdict.digest)).pending:
            yield _PAUSE
    return verdict


def redeem(proposal_id: str, call: Call, digest: str) -> Flow[None]:
    # The attempt token lets the request be repeated after a lost reply.
    claim = {"call": call, "attempt": secrets.token_urlsafe()}
    receipt = yield from _send(Request("POST", _path("proposals", proposal_id) + "/redeem", claim), repeatable=True)
    if receipt.get("redeemed") is not True or (receipt.get("id"), receipt.get("digest")) != (proposal_id, digest):
        raise BadReply("the server's receipt is not for this call")


def authorise(call: Call, proposal: Proposal, timeout: float, hold: float | None) -> Flow[Call]:
    approved = Call(call.name, snapshot(call.arguments))  # The caller's objects may change during the wait.
    if "task_id" in proposal:
        # A key of its own lets a call that has run be judged afresh, and not get back the approval that it has spent.
        proposal = {"idempotency_key": secrets.token_urlsafe(), **proposal}
    verdict = yield from judge(call, proposal, timeout)
    return (yield from _claim(verdict, approved, hold))


def resume(proposal_id: str, call: Call, timeout: float, hold: float | None) -> Flow[Call]:
    call, deadline = Call(call.name, snapshot(call.arguments)), time.monotonic() + timeout
    reply = yield from _poll(proposal_id, _WAIT, deadline)
    verdict = yield from _await_verdict(reply, call.digest, deadline)
    return (yield from _claim(verdict, call, hold))


def withdraw(proposal_id: str) -> Flow[None]:
    yield from _send(Request("POST", _path("proposals", proposal_id) + "/withdraw"), repeatable=True)


def _claim(verdict: Verdict, call: Call, hold: float | None) -> Flow[Call]:
    """Redeems what the verdict permits, and returns that call."""
    verdict = yield from await_review(verdict, hold)
    if not verdict.permits:
        raise Refused(verdict)
    digest = verdict.digest
    if verdict.verdict == "ESCALATE" and verdict.resolution and verdict.resolution.decision == "modify":
        modified = verdict.resolution.call
        if modified is None or modified.name != call.name or modified.digest != verdict.resolution.digest:
            raise BadReply("the modified call is missing, is for another tool or does not match its digest")
        call, digest = modified, modified.digest
    yield from redeem(verdict.id, call, digest)
    return call


def open_task(task: Mapping[str, Any]) -> Flow[str]:
    return read_id((yield from _send(Request("POST", "/v1/tasks", attributed(task)))))


def append(task_id: str, context: Mapping[str, Any]) -> Flow[None]:
    yield from _send(Request("POST", _path("tasks", task_id) + "/segments", context))


def close_task(task_id: str) -> Flow[None]:
    yield from _send(Request("DELETE", _path("tasks", task_id)))


def record(proposal: Proposal, call: Call, result: Any) -> Flow[None]:
    """Adds a tool's result to its task. An agent that read a result which the task lacks would be misjudged."""
    if "task_id" not in proposal:
        return
    segment = {"type": "tool_output", "source": call.name, "call": call, "text": as_text(result)}
    try:
        yield from append(proposal["task_id"], {"segments": [segment]})
    except GavelError as error:
        raise Withheld(f"{call.name} ran, but its result is withheld: Gavel could not record it: {error}") from error


def spotlight(text: str, mode: str) -> Flow[Spotlight]:
    reply = yield from _send(Request("POST", "/v1/spotlight", {"text": text, "mode": mode}))
    if not all(isinstance(reply.get(field), str) for field in ("text", "instruction")):
        raise BadReply("the server's answer holds no marked text")
    return Spotlight(reply["text"], reply["instruction"])
