"""LangChain middleware: an agent's tool runs only on a redeemed approval."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langgraph.types import Command

from . import Actor, AsyncClient, Call, Client, Proposal, Refused
from ._guard import running

Result = ToolMessage | Command[Any]


class GavelMiddleware(AgentMiddleware):
    """Proposes each tool call with the agent's messages. List it last, so that no other middleware edits a call after.

    A refusal goes back to the agent as the tool's error. Any other failure ends the run. LangChain keeps the system
    prompt out of the agent's state, so give it here too. sub_agent says whether another agent writes this one's
    prompts. By default that holds for an agent that runs within a guarded tool.
    """

    def __init__(
        self,
        client: Client | AsyncClient,
        *,
        system_prompt: str = "",
        policy: str = "",
        actor: Callable[[ToolCallRequest], Actor] | None = None,
        sub_agent: bool | None = None,
    ) -> None:
        super().__init__()
        self._sub_agent = sub_agent
        self._client, self._system_prompt, self._policy, self._actor = client, system_prompt, policy, actor

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        if isinstance(self._client, AsyncClient):
            raise TypeError("an agent run with invoke() or stream() needs a gavel.Client")
        proposal = self._proposal(request)
        try:
            call = self._client.authorise(_call(request), **proposal)
        except Refused as refusal:
            return _answer(request, refusal)
        with running(proposal, _users_words(request)):
            return handler(_with_call(request, call))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        proposal = self._proposal(request)
        try:
            if isinstance(self._client, AsyncClient):
                call = await self._client.authorise(_call(request), **proposal)
            else:
                call = await asyncio.to_thread(self._client.authorise, _call(request), **proposal)
        except Refused as refusal:
            return _answer(request, refusal)
        with running(proposal, _users_words(request)):
            return await handler(_with_call(request, call))

    def _proposal(self, request: ToolCallRequest) -> Proposal:
        proposal: Proposal = {
            "system": self._system_prompt,
            "messages": [_as_read(message) for message in request.state["messages"]],
            "policy": self._policy,
            "actor": self._actor(request) if self._actor else {},
        }
        if self._sub_agent is not None:
            proposal["sub_agent"] = self._sub_agent
        return proposal


def _as_read(message: BaseMessage) -> dict[str, Any]:
    """Returns what the model reads of a message, and the mark that tells LangChain's summary from a human's words."""
    read = message.model_dump(include={"type", "role", "content", "tool_calls", "invalid_tool_calls", "tool_call_id"})
    return {**read, "lc_source": message.additional_kwargs.get("lc_source")}


def _users_words(request: ToolCallRequest) -> str:
    messages = (m for m in request.state["messages"] if isinstance(m, HumanMessage))
    return "\n\n".join(m.text for m in messages if "lc_source" not in m.additional_kwargs)


def _call(request: ToolCallRequest) -> Call:
    return Call(request.tool_call["name"], request.tool_call["args"])


def _with_call(request: ToolCallRequest, call: Call) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": dict(call.arguments)})


def _answer(request: ToolCallRequest, refusal: Refused) -> ToolMessage:
    name, call_id = request.tool_call["name"], request.tool_call["id"]
    return ToolMessage(str(refusal), name=name, tool_call_id=call_id, status="error")
