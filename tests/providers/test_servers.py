"""The loopback servers refuse what the providers refuse, so the other tests here can fail."""

import json
from http.client import HTTPConnection

import pytest

from teamgraph.testing import call
from tests.providers.servers.base import KEY

CHAT, DEEPSEEK = "/openai/chat/completions", "/deepseek/chat/completions"
RESPONSES, ANTHROPIC = "/openai/responses", "/anthropic/v1/messages"
SYSTEM, USER = {"role": "system", "content": "Help."}, {"role": "user", "content": "Hi."}


def post(server, path, body):
    connection = HTTPConnection("127.0.0.1", server.server_port)
    connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {KEY}"})
    response = connection.getresponse()
    answer = response.status, json.load(response)
    connection.close()
    return answer


def second_request(server, path):
    """A valid request that answers the server's own tool call."""
    server.replies(call("look"))
    if path == ANTHROPIC:
        body = {"model": "claude", "system": "Help.", "tools": [{"name": "look"}], "messages": [dict(USER)]}
        content = post(server, path, body)[1]["content"]
        result = {"type": "tool_result", "tool_use_id": content[-1]["id"], "content": "Seen."}
        body["messages"] += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]
    elif path == RESPONSES:
        body = {"model": "gpt-6-sol", "tools": [{"name": "look"}], "input": [SYSTEM, USER]}
        items = post(server, path, body)[1]["output"]
        body["input"] += [*items, {"type": "function_call_output", "call_id": items[-1]["call_id"], "output": "Seen."}]
    else:
        model = "deepseek-flash" if path == DEEPSEEK else "gpt-4.1"
        body = {"model": model, "tools": [{"function": {"name": "look"}}], "messages": [dict(SYSTEM), dict(USER)]}
        reply = post(server, path, body)[1]["choices"][0]["message"]
        body["messages"] += [reply, {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "Seen."}]
    return body


def adding(*turns):
    return lambda body: body["messages"].extend(turns)


def setting(**fields):
    return lambda body: body.update(fields)


def in_turn(index, **fields):
    return lambda body: body["messages"][index].update(fields)


SAID = {"role": "assistant", "content": "So."}
FAULTS = {
    "trailing assistant turn": (CHAT, adding(SAID)),
    "two assistant turns": (CHAT, adding(SAID, SAID, USER)),
    "user turn after a result": (CHAT, adding(USER)),
    "late system turn": (CHAT, adding(SAID, SYSTEM, USER)),
    "empty turn": (CHAT, in_turn(1, content="")),
    "named turn": (CHAT, in_turn(1, name="ann")),
    "unanswered call": (CHAT, lambda body: body["messages"].__setitem__(3, USER)),
    "result with no call": (CHAT, lambda body: body["messages"].pop(2)),
    "broken arguments": (CHAT, lambda body: body["messages"][2]["tool_calls"][0]["function"].update(arguments="{")),
    "Chinese tool name": (CHAT, setting(tools=[{"function": {"name": "查"}}])),
    "newest model with tools": (CHAT, setting(model="gpt-5.6-luna")),
    "reasoning without its call": (RESPONSES, lambda body: body["input"][3].pop("id")),
    "call without its reasoning": (RESPONSES, lambda body: body["input"].pop(2)),
    "broken arguments in an item": (RESPONSES, lambda body: body["input"][3].update(arguments="{")),
    "no reasoning_content": (DEEPSEEK, lambda body: body["messages"][2].pop("reasoning_content")),
    "forced choice while thinking": (DEEPSEEK, setting(tool_choice="required")),
    "json_schema": (DEEPSEEK, setting(response_format={"type": "json_schema"})),
    "json_object unasked": (DEEPSEEK, setting(response_format={"type": "json_object"})),
    "developer role": (DEEPSEEK, in_turn(0, role="developer")),
    "retired model": (DEEPSEEK, setting(model="deepseek-coder")),
    "changed system prompt": (ANTHROPIC, setting(system="Help more.")),
    "changed tools": (ANTHROPIC, setting(tools=[{"name": "look"}, {"name": "see"}])),
    "changed earlier turn": (ANTHROPIC, in_turn(0, content="Hello.")),
    "changed thinking": (ANTHROPIC, lambda body: body["messages"][1]["content"][0].update(thinking="Other.")),
    "forced choice": (ANTHROPIC, setting(tool_choice={"type": "any"})),
    "temperature": (ANTHROPIC, setting(temperature=0)),
    "prefill": (ANTHROPIC, adding(SAID)),
}


@pytest.mark.parametrize(("path", "spoil"), FAULTS.values(), ids=FAULTS)
def test_server_refuses(server, path, spoil):
    body = second_request(server, path)
    assert post(server, path, body)[0] == 200
    spoil(body)
    assert post(server, path, body)[0] == 400
