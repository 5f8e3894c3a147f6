import json
import re
from typing import Literal

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import BaseModel, Field

from teamgraph.errors import ModelError, UsageError
from teamgraph.models.schema_tools import SchemaTools

NO_CALL = '{"name": "none"}'
CUT_OFF = '{"name": "weather", "arguments": {"city": "Os…'
USAGE = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}


class Toolless(BaseChatModel):
    """Gives its replies in order and keeps the requests. A reply that ends in "…" ran out of tokens."""

    replies: list[str]
    prompts: list = Field(default_factory=list)
    options: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "toolless"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        self.options.append(options)
        text = self.replies.pop(0)
        metadata = {"finish_reason": "length" if text.endswith("…") else "stop", "model_name": "toolless"}
        message = AIMessage(text, usage_metadata=USAGE, response_metadata=metadata)
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        whole = self._generate(messages, **options).generations[0].message
        for word in re.findall(r"\S+\s*", whole.text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        last = AIMessageChunk("", usage_metadata=USAGE, response_metadata=whole.response_metadata)
        yield ChatGenerationChunk(message=last)

    def moves(self, request=-1):
        schemas = self.options[request]["response_format"]["json_schema"]["schema"]["anyOf"]
        return {move["properties"]["name"]["const"]: move["properties"].get("arguments") for move in schemas}


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


class Verdict(BaseModel):
    """Give the verdict."""

    grade: Literal["pass", "fail"]
    notes: list[str] = Field(default=[], description="What to improve.")


def calls(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def wrapped(*replies, **settings):
    inner = Toolless(replies=list(replies))
    return SchemaTools(model=inner, **settings), inner


def asked_about(*cities):
    history = [HumanMessage("Weather?")]
    for city in cities:
        history.append(AIMessage("", tool_calls=[{"name": "weather", "args": {"city": city}, "id": city}]))
        history.append(ToolMessage("Rain", tool_call_id=city))
    return history


def test_agent_calls_a_tool_and_reads_its_result_as_text():
    model, inner = wrapped(calls("weather", city="Oslo"), NO_CALL, "It rains.")
    agent = create_agent(model, [weather], system_prompt="Be brief.")
    _, call, result, answer = agent.invoke({"messages": "Weather in Oslo?"})["messages"]

    assert re.fullmatch("[A-Za-z0-9]{9}", call.tool_calls[0]["id"])
    assert call.response_metadata["finish_reason"] == "tool_calls"
    assert (result.text, answer.text) == ("Rain in Oslo", "It rains.")
    prompt = inner.prompts[-1]
    assert [message.type for message in prompt] == ["system", "human", "ai", "human"]
    assert prompt[0].text.startswith("Be brief.")
    assert "- weather(city: string): The weather in a city." in prompt[0].text
    assert prompt[2].text == calls("weather", city="Oslo")
    assert prompt[3].text.startswith("weather returned: Rain in Oslo")
    assert inner.options[-1] == {}


@pytest.mark.parametrize("asynchronous", [False, True])
async def test_callbacks_see_one_call_that_streams_only_the_answer(asynchronous):
    class Starts(BaseCallbackHandler):
        count = 0

        def on_chat_model_start(self, *_, **__):
            self.count += 1

    agent, starts = create_agent(wrapped(NO_CALL, "Good day.")[0], [weather]), Starts()
    arguments = {"input": {"messages": "Hi"}, "config": {"callbacks": [starts]}, "stream_mode": "messages"}
    with get_usage_metadata_callback() as usage:
        items = [i async for i in agent.astream(**arguments)] if asynchronous else [*agent.stream(**arguments)]

    assert [chunk.text for chunk, _ in items if chunk.text] == ["Good ", "day."]
    assert starts.count == 1
    assert usage.usage_metadata["toolless"]["total_tokens"] == 2 * USAGE["total_tokens"]


@pytest.mark.parametrize(
    ("choice", "legal"),
    [
        (None, ["weather", "Verdict", "none"]),
        ("any", ["weather", "Verdict"]),
        ("weather", ["weather"]),
        ({"type": "function", "function": {"name": "weather"}}, ["weather"]),
    ],
)
def test_tool_choice_decides_the_legal_moves(choice, legal):
    model, inner = wrapped(calls("weather", city="Oslo"))
    model.bind_tools([weather, Verdict], tool_choice=choice).invoke("Hi")
    assert list(inner.moves()) == legal


def test_with_tools_ruled_out_the_prompt_is_left_alone():
    model, inner = wrapped("Hello.")
    assert model.bind_tools([weather], tool_choice="none").invoke("Hi").text == "Hello."
    assert inner.prompts == [[HumanMessage("Hi")]]


def test_unknown_tool_choice_lists_the_tools():
    with pytest.raises(UsageError, match="Tools: weather"):
        wrapped()[0].bind_tools([weather], tool_choice="wether")


def test_tool_may_be_named_none():
    reply = wrapped(calls("none"))[0].bind_tools([{"name": "none", "description": "Rest."}]).invoke("Hi")
    assert reply.tool_calls[0]["name"] == "none"


def test_structured_output_is_typed_and_its_strings_and_lists_are_bounded():
    model, inner = wrapped(calls("Verdict", grade="pass"), max_string_length=50, max_list_length=2)
    assert model.with_structured_output(Verdict).invoke("Judge.") == Verdict(grade="pass")
    notes = inner.moves()["Verdict"]["properties"]["notes"]
    assert (notes["maxItems"], notes["items"]["maxLength"]) == (2, 50)
    menu = '- Verdict(grade: "pass" | "fail", notes?: [string]): Give the verdict.\n  notes: What to improve.'
    assert menu in inner.prompts[0][0].text


def test_repeated_call_becomes_the_answer():
    model, _ = wrapped(calls("weather", city="Oslo"), "It rains.")
    reply = model.bind_tools([weather]).invoke(asked_about("Oslo"))
    assert (reply.text, reply.tool_calls) == ("It rains.", [])


def test_call_may_be_repeated_once_the_user_has_spoken_again():
    model, _ = wrapped(calls("weather", city="Oslo"))
    history = [*asked_about("Oslo"), AIMessage("It rains."), HumanMessage("And now?")]
    assert model.bind_tools([weather]).invoke(history).tool_calls


def test_repeat_under_a_forced_choice_leaves_the_other_tools():
    model, inner = wrapped(calls("weather", city="Oslo"), calls("Verdict", grade="fail"))
    reply = model.bind_tools([weather, Verdict], tool_choice="any").invoke(asked_about("Oslo"))
    assert list(inner.moves()) == [reply.tool_calls[0]["name"]] == ["Verdict"]


def test_repeat_with_no_move_left_is_an_error():
    model, _ = wrapped(calls("weather", city="Oslo"))
    with pytest.raises(ModelError, match="keeps calling weather"):
        model.bind_tools([weather], tool_choice="weather").invoke(asked_about("Oslo"))


def test_overused_tool_is_withdrawn():
    model, inner = wrapped(NO_CALL, "Rain everywhere.", max_uses=2)
    model.bind_tools([weather, Verdict]).invoke(asked_about("Oslo", "Rome"))
    assert list(inner.moves(0)) == ["Verdict", "none"]


def test_call_that_runs_out_of_tokens_is_asked_for_again_in_brief():
    model, inner = wrapped(CUT_OFF, calls("weather", city="Oslo"))
    assert model.bind_tools([weather]).invoke("Hi").tool_calls[0]["args"] == {"city": "Oslo"}
    first, second = (inner.moves(n)["weather"]["properties"]["city"]["maxLength"] for n in (0, 1))
    assert second < first


def test_half_a_call_is_never_made():
    reply = wrapped(CUT_OFF, CUT_OFF)[0].bind_tools([weather]).invoke("Hi")
    assert (reply.tool_calls, reply.response_metadata["finish_reason"]) == ([], "length")


@pytest.mark.parametrize("reply", ["Sure!", "[]", calls("launch")])
def test_model_that_ignores_the_schema_is_reported(reply):
    with pytest.raises(ModelError, match="ignored the JSON schema"):
        wrapped(reply)[0].bind_tools([weather]).invoke("Hi")


def test_each_explained_choice_gets_a_line_of_the_menu():
    def handoff(to: Literal["tech", "销售"], brief: str):
        """Hand over.
        - tech: Fixes software.
        - 销售: Sells plans.
        """

    model, inner = wrapped(calls("handoff", to="tech", brief="Crash"))
    model.bind_tools([handoff]).invoke("It crashes.")
    assert inner.prompts[0][0].text.splitlines()[1:4] == [
        '- handoff(to="tech", brief: string): Fixes software.',
        '- handoff(to="销售", brief: string): Sells plans.',
        "  Hand over.",
    ]
