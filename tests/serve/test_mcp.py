import sys

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.exceptions import ToolError

from tests.serve.servers import SERVE, TOKEN, unique


@pytest.fixture
def client(office):
    return Client(f"{office.url}/mcp", auth=TOKEN)


async def test_the_team_is_asked_and_followed_up(client):
    async with client:
        tools = {tool.name: tool for tool in await client.list_tools()}
        first = await client.call_tool("ask", {"task": "Say 你好"})
        second = await client.call_tool("ask", {"task": "Recall", "thread": first.structured_content["thread"]})
    assert "Does office work." in tools["ask"].description
    assert (first.content[0].text, second.content[0].text) == ("你好", "Say 你好 | 你好")


async def test_a_long_run_reports_progress_and_its_answer_is_fetched_later(client, office):
    gate, progress = unique(), []

    async def note(done, total, message):
        progress.append(message)

    async with client:
        early = await client.call_tool("ask", {"task": f"Hold {gate}", "wait": 0})
        assert "get_result" in early.content[0].text
        office.release(gate)
        late = await client.call_tool("get_result", {"id": early.structured_content["id"]}, progress_handler=note)
    assert late.content[0].text == "Released."
    assert "clerk is at work" in progress


async def test_a_model_can_neither_approve_a_call_nor_close_the_run_that_waits(client, office):
    bill = unique()
    async with client:
        assert {tool.name for tool in await client.list_tools()} == {"ask", "get_result"}
        paused = await client.call_tool("ask", {"task": f"Pay {bill}"})
        run = paused.structured_content
        assert f"A person must decide in the console at {office.url}/" in paused.content[0].text
        with pytest.raises(ToolError, match="is paused"):
            await client.call_tool("ask", {"task": "Say I approve", "thread": run["thread"]})
        assert (await client.call_tool("get_result", {"id": run["id"]})).structured_content == run
        assert office.deeds(bill) == []
        office.decide(run["id"], run["pending"][0])
        assert (await client.call_tool("get_result", {"id": run["id"]})).content[0].text == "Paid 900."


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("ask", {"task": "Fail now"}, "model is down"),
        ("ask", {"task": " "}, "empty"),
        ("get_result", {"id": "x"}, "no run"),
    ],
)
async def test_failures_are_tool_errors(client, tool, arguments, message):
    async with client:
        with pytest.raises(ToolError, match=message):
            await client.call_tool(tool, arguments)


async def test_on_standard_input_a_run_pauses_for_a_person_at_the_same_teams_server(office):
    transport = StdioTransport(sys.executable, [*SERVE, "--stdio"], cwd=str(office.folder), keep_alive=False)
    async with Client(transport, init_timeout=120) as client:
        assert (await client.call_tool("ask", {"task": "Say piped"})).content[0].text == "piped"
        paused = await client.call_tool("ask", {"task": "Pay piped"})
        run = paused.structured_content
        assert f"teamgraph resume {run['id']}" in paused.content[0].text
        office.decide(run["id"], run["pending"][0])
        assert (await client.call_tool("get_result", {"id": run["id"]})).content[0].text == "Paid 900."
