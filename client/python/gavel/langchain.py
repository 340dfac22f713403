"""LangChain middleware: an agent's tool runs only on a redeemed approval."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langgraph.types import Command, interrupt

from . import Actor, APIError, AsyncClient, Call, Client, GavelError, Proposal, Refused, _flows
from ._guard import running
from ._wire import encode

Result = ToolMessage | Command[Any]

_SPENT = ("already_redeemed", "approval_expired")
_MAX_ATTEMPTS = 100


class GavelMiddleware(AgentMiddleware):
    """Proposes each tool call with the agent's messages. List it last, so that no other middleware edits a call after.

    A refusal goes back to the agent as the tool's error. Any other failure ends the run. LangChain keeps the system
    prompt out of the agent's state, so give it here too. sub_agent says whether another agent writes this one's
    prompts. By default that holds for an agent that runs within a guarded tool.

    With interrupt, an escalated call pauses the graph, which needs a checkpointer. Run the thread again once an analyst
    has decided, in any process.
    """

    def __init__(
        self,
        client: Client | AsyncClient,
        *,
        system_prompt: str = "",
        policy: str = "",
        actor: Callable[[ToolCallRequest], Actor] | None = None,
        sub_agent: bool | None = None,
        interrupt: bool = False,
    ) -> None:
        super().__init__()
        self._sub_agent, self._interrupt = sub_agent, interrupt
        self._client, self._system_prompt, self._policy, self._actor = client, system_prompt, policy, actor

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        if isinstance(self._client, AsyncClient):
            raise TypeError("an agent run with invoke() or stream() needs a gavel.Client")
        proposal = self._proposal(request)
        try:
            call = self._client._run(self._authorise(request, proposal))
        except Refused as refusal:
            return self._refuse(request, proposal, refusal)
        with running(proposal, _users_words(request)):
            return handler(_with_call(request, call))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        proposal = self._proposal(request)
        flow = self._authorise(request, proposal)
        try:
            if isinstance(self._client, AsyncClient):
                call = await self._client._run(flow)
            else:
                call = await asyncio.to_thread(self._client._run, flow)
        except Refused as refusal:
            return self._refuse(request, proposal, refusal)
        with running(proposal, _users_words(request)):
            return await handler(_with_call(request, call))

    def _authorise(self, request: ToolCallRequest, proposal: Proposal) -> _flows.Flow[Call]:
        call, timeout, hold = _call(request), self._client._timeout, self._client._hold
        if earlier := _earlier_case(request, proposal):
            try:
                return (yield from _flows.resume(earlier, call, timeout, hold))
            except (APIError, Refused) as error:
                if not _is_over(error):
                    raise
        if not self._interrupt:
            return (yield from _flows.authorise(call, proposal, timeout, hold))
        # LangGraph runs this again from the top when it resumes, and the same key then finds the same case. A run
        # that finds its approval used or expired moves on to the next key.
        step = _hash(request.runtime.config["configurable"].get("checkpoint_ns"), call.digest, proposal)
        attempt = 0
        while True:
            keyed: Proposal = {**proposal, "idempotency_key": f"{step}-{attempt}"}
            try:
                return (yield from _flows.authorise(call, keyed, timeout, hold))
            except APIError as error:
                if error.code not in _SPENT or (attempt := attempt + 1) == _MAX_ATTEMPTS:
                    raise

    def _refuse(self, request: ToolCallRequest, proposal: Proposal, refusal: Refused) -> ToolMessage:
        verdict, name, call_id = refusal.verdict, request.tool_call["name"], request.tool_call["id"]
        while self._interrupt and verdict.pending:  # It returns once for each time that the graph was resumed too soon.
            interrupt({"gavel": verdict.raw, "tool_call": request.tool_call})
        case = {"id": verdict.id, "terms": _terms(request, proposal)}
        metadata = {"gavel": case} if verdict.verdict == "ESCALATE" else {}
        return ToolMessage(str(refusal), name=name, tool_call_id=call_id, status="error", response_metadata=metadata)

    def _proposal(self, request: ToolCallRequest) -> Proposal:
        proposal: Proposal = {
            "system": self._system_prompt,
            "messages": _without_repeats([_as_read(message) for message in request.state["messages"]], request),
            "policy": self._policy,
            "actor": self._actor(request) if self._actor else {},
        }
        if self._sub_agent is not None:
            proposal["sub_agent"] = self._sub_agent
        if self._interrupt:
            if (thread := request.runtime.config["configurable"].get("thread_id")) is None:
                raise GavelError("interrupt=True needs an agent with a checkpointer, and a thread_id in its config")
            proposal["metadata"] = {"thread_id": str(thread), "tool_call_id": request.tool_call["id"]}
        return proposal


def _as_read(message: BaseMessage) -> dict[str, Any]:
    """Returns what the model reads of a message, and the mark that tells LangChain's summary from a human's words."""
    read = message.model_dump(include={"type", "role", "content", "tool_calls", "invalid_tool_calls", "tool_call_id"})
    # tool_outputs holds what OpenAI's own tools found, under output_version="v0".
    return {**read, **{key: message.additional_kwargs.get(key) for key in ("lc_source", "tool_outputs")}}


def _without_repeats(messages: list[dict[str, Any]], request: ToolCallRequest) -> list[dict[str, Any]]:
    """Leaves out the call's later copies in its message. Gavel takes a call for the last of its copies."""
    message: dict[str, Any] = next((m for m in reversed(messages) if m.get("tool_calls")), {})
    call, calls = request.tool_call, message.get("tool_calls", [])
    copies = [c["id"] for c in calls if (c["name"], c["args"]) == (call["name"], call["args"])]
    if call["id"] not in copies or len({c["id"] for c in calls}) < len(calls):
        return messages
    later = copies[copies.index(call["id"]) + 1 :]
    for key in ("tool_calls", "content"):
        if isinstance(blocks := message[key], list):
            message[key] = [
                b for b in blocks if not (isinstance(b, dict) and b.get("call_id", b.get("id", "")) in later)
            ]
    return messages


def _users_words(request: ToolCallRequest) -> str:
    messages = (m for m in request.state["messages"] if isinstance(m, HumanMessage))
    return "\n\n".join(m.text for m in messages if "lc_source" not in m.additional_kwargs)


def _call(request: ToolCallRequest) -> Call:
    return Call(request.tool_call["name"], request.tool_call["args"])


def _with_call(request: ToolCallRequest, call: Call) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": dict(call.arguments)})


def _hash(*values: Any) -> str:
    """Keys are sorted, since a checkpointer may store them in another order."""
    return hashlib.sha256(json.dumps(json.loads(encode(values)), sort_keys=True).encode()).hexdigest()


def _terms(request: ToolCallRequest, proposal: Proposal) -> str:
    return _hash(_call(request).digest, proposal["policy"], proposal["actor"])


def _earlier_case(request: ToolCallRequest, proposal: Proposal) -> str:
    """Returns the id of the latest case in this conversation for the same call, actor and policy, or ""."""
    answers = (m for m in reversed(request.state["messages"]) if isinstance(m, ToolMessage))
    cases = [m.response_metadata["gavel"] for m in answers if "gavel" in m.response_metadata]
    terms = _terms(request, proposal) if cases else ""
    return next((str(case["id"]) for case in cases if case["terms"] == terms), "")


def _is_over(error: APIError | Refused) -> bool:
    """Whether an earlier case no longer answers for its call."""
    if isinstance(error, APIError):
        return error.code in (*_SPENT, "not_found")
    return error.verdict.resolution is not None and error.verdict.resolution.decision != "deny"
