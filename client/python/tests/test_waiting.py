"""Reviews that outlast the call, and the process."""

import asyncio
import types

import gavel
import pytest
from gavel.langchain import GavelMiddleware
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from test_langchain import INPUT, Scripted

THREAD = {"configurable": {"thread_id": "thread-1"}}


def paying(*amounts, turn="a"):
    calls = [{"name": "pay", "args": {"to": "Ana", "amount": n}, "id": f"{turn}{n}"} for n in amounts]
    return AIMessage("", tool_calls=calls)


def agent(client, paid, saver, *turns, **options):
    def pay(to: str, amount: float) -> str:
        """Pays someone."""
        paid.append(amount)
        return "Paid."

    model, middleware = Scripted(messages=iter(turns)), GavelMiddleware(client, **options)
    return create_agent(model, [pay], middleware=[middleware], checkpointer=saver)


def held(state):
    """The verdicts that the graph waits on, by amount."""
    values = (pause.value for pause in state.get("__interrupt__", ()))
    return {value["tool_call"]["args"]["amount"]: types.SimpleNamespace(**value["gavel"]) for value in values}


def test_a_paused_graph_resumes_after_a_restart(office, tmp_path):
    paid = []

    def restart(start, *turns):
        with (
            gavel.Client(office.url, office.key) as client,
            SqliteSaver.from_conn_string(str(tmp_path / "db")) as saver,
        ):
            return agent(client, paid, saver, *turns, interrupt=True).invoke(start, THREAD)

    cases = held(restart(INPUT, paying(1, 2, 3)))
    assert cases[1].metadata == {"thread_id": "thread-1", "tool_call_id": "a1"}
    office.review(cases[1], "approve")
    assert {case.id for case in held(restart(None)).values()} == {cases[2].id, cases[3].id}
    office.review(cases[2], "deny", reason="Ask for an invoice first.")
    office.review(cases[3], "modify", call={"name": "pay", "arguments": {"to": "Ana", "amount": 0.5}})
    messages = restart(None, AIMessage("Done."))["messages"]
    assert paid == [1, 0.5]
    assert "An analyst denied this call: Ask for an invoice first." in [message.content for message in messages]
    assert messages[-1].content == "Done."


def test_resuming_too_soon_pauses_again(office):
    async def run():
        paid = []
        async with gavel.AsyncClient(office.url, office.key) as client:
            graph = agent(client, paid, InMemorySaver(), paying(1), AIMessage("Done."), interrupt=True)
            case = held(await graph.ainvoke(INPUT, THREAD))[1]
            for _ in range(2):
                assert held(await graph.ainvoke(Command(resume="approve"), THREAD))[1].id == case.id
            assert not paid
            office.review(case, "approve")
            await graph.ainvoke(Command(resume=True), THREAD)
        return paid

    assert asyncio.run(run()) == [1]


def test_pausing_needs_a_thread(client):
    with pytest.raises(gavel.GavelError, match="checkpointer"):
        agent(client, [], None, paying(1), interrupt=True).invoke(INPUT)


def test_an_agents_retry_finds_its_case(office, client):
    paid = []
    turns = [turn for name in "abcd" for turn in (paying(1, turn=name), AIMessage("Tried."))]
    graph = agent(client, paid, InMemorySaver(), *turns)

    def case():
        return graph.invoke(INPUT, THREAD)["messages"][-2].response_metadata.get("gavel", {}).get("id")

    first = case()
    assert case() == first
    office.review(
        types.SimpleNamespace(id=first, digest=gavel.Call("pay", {"to": "Ana", "amount": 1}).digest), "approve"
    )
    assert case() is None
    assert case() not in (first, None)
    assert paid == [1]


def test_a_held_call_is_resumed_or_withdrawn(office, client):
    call = gavel.Call("pay", {"to": "Ana", "amount": 1})
    wanted, unwanted = (client.judge(call, task="Pay Ana.", metadata={"n": n}) for n in range(2))
    client.withdraw(unwanted.id)
    with pytest.raises(gavel.Refused, match="withdrawn"):
        client.resume(unwanted.id, call)
    office.review(wanted, "approve")
    with pytest.raises(gavel.BadReply):
        client.resume(wanted.id, gavel.Call("pay", {"to": "Rui"}))
    assert client.resume(wanted.id, call) == call


def test_advice_for_the_operator_stays_out_of_an_errors_text(office, client):
    with pytest.raises(gavel.Refused) as refusal:
        client.authorise(gavel.Call("send_mail", {"to": "eve@example.net"}), task="Look after my post.")
    assert "GAVEL_" not in str(refusal.value) + str(refusal.value.verdict.raw)
    with gavel.Client(office.url, "a wrong key") as stranger, pytest.raises(gavel.APIError) as error:
        stranger.open_task("Hello.")
    assert "key create" in error.value.hint
    assert "key create" not in str(error.value)
