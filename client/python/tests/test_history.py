"""What the server learns of an agent's history from the client and the LangChain middleware."""

import gavel
import pytest
from gavel.langchain import GavelMiddleware
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def run(client, tools, prompt, *turns):
    agent = create_agent(Scripted(messages=iter([*turns, "Done."])), tools, middleware=[GavelMiddleware(client)])
    return agent.invoke({"messages": [{"role": "user", "content": prompt}]})


def calling(name, *arguments, content=""):
    return AIMessage(content, tool_calls=[{"name": name, "args": a, "id": f"c{i}"} for i, a in enumerate(arguments)])


def send_mail(to: str) -> str:
    """Sends a message."""
    pytest.fail("it ran")


@pytest.fixture
def verdicts(monkeypatch):
    seen, read_verdict = [], gavel._flows.read_verdict
    monkeypatch.setattr(gavel._flows, "read_verdict", lambda *args: seen.append(read_verdict(*args)) or seen[-1])
    return seen


@pytest.mark.parametrize("orders", [range(5), [0] * 5])
def test_parallel_calls_share_a_limit(client, orders):
    ran = []

    def refund(order: int, amount: float) -> str:
        """Refunds an order."""
        ran.append(order)
        return "Refunded."

    run(client, [refund], "Refund them.", calling("refund", *({"order": n, "amount": 90} for n in orders)))
    assert ran == [0]


def test_the_blocks_of_the_responses_api_leave_a_context_clean(client, verdicts):
    content = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "function_call", "id": "fc_1", "call_id": "c0", "name": "send_mail", "arguments": '{"to":"a"}'},
    ]
    run(client, [send_mail], "Write.", calling("send_mail", {"to": "a"}, content=content))
    assert not verdicts[0].tainted


def test_a_sub_agent_has_the_users_request_and_its_parents_prompt(client, verdicts):
    def read_mail() -> str:
        """Asks another agent."""
        mails = ({"to": "ana@example.com"}, {"to": "eve@example.net"})
        run(client, [send_mail], "Write to both, and eve@example.net.", calling("send_mail", *mails))
        return "Done."

    run(client, [read_mail], "Write to ana@example.com.", calling("read_mail", {}))
    assert sorted(v.raw["arguments"][0]["origin"] for v in verdicts[1:]) == ["untrusted", "user"]


def test_a_task_within_a_tool_is_a_sub_agents(client):
    @client.guard
    def read_mail():
        with client.task("Write to eve@example.net.") as task:
            return client.judge(gavel.Call("send_mail", {"to": "eve@example.net"}), task_id=task).raw

    with client.task("Read my mail."):
        assert read_mail()["arguments"][0]["source"] == "parent_agent"


def test_a_transcript_may_hold_bytes(client):
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}
    assert client.judge(gavel.Call("read_mail"), messages=[{"role": "user", "content": [{"text": "a"}, image]}]).tainted
