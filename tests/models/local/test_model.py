import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any, Literal

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import ToolMessage
from pydantic import BaseModel, Field

from teamgraph.models.local import LocalModel, local_model
from teamgraph.models.schema_tools import SchemaTools
from tests.models.local import tiny_llama

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is the capital of France?"
TOOLS_TEMPLATE = """\
{% if tools %}<|im_start|>system
Native tools: {{ tools | tojson }}<|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or "" }}{% for call in m.tool_calls or [] %}<tool_call>\
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


class Stop(BaseModel):
    place: str = Field(min_length=2)
    nights: int = Field(ge=1, le=9)


class Trip(BaseModel):
    """Plan a trip."""

    by: Literal["train", "飞机"]
    stops: list[Stop] = Field(min_length=1)
    start: date
    pair: tuple[bool, bool]
    note: str | None
    extra: Any
    essay: str = Field(max_length=100_000)


@pytest.mark.real_model
def test_converted_model_knows_things_and_reports_its_usage():
    reply = local_model(SOURCE).invoke(QUESTION, max_tokens=60, stop=["."])
    assert "Paris" in reply.text
    assert reply.response_metadata == {"finish_reason": "stop", "model_name": SOURCE}
    assert reply.usage_metadata["input_tokens"] > reply.usage_metadata["output_tokens"] > 0


@pytest.mark.real_model
async def test_reply_streams_in_pieces_and_says_when_it_is_cut_off():
    model = LocalModel(source=SOURCE, max_tokens=5)
    for chunks in (list(model.stream(QUESTION)), [chunk async for chunk in model.astream(QUESTION)]):
        whole = sum(chunks[1:], chunks[0])
        assert len([chunk for chunk in chunks if chunk.text]) == whole.usage_metadata["output_tokens"] == 5
        assert whole.response_metadata["finish_reason"] == "length"


@pytest.mark.real_model
def test_one_model_serves_many_threads_and_event_loops():
    model = LocalModel(source=SOURCE, max_tokens=8)
    with ThreadPoolExecutor(3) as pool:
        replies = pool.map(lambda _: asyncio.run(model.ainvoke(QUESTION)), range(3))
    assert all("Paris" in reply.text for reply in replies)


async def test_cancelling_or_leaving_a_stream_stops_the_generation(hub):
    # Calls run one at a time, so each can only begin once the endless one before it is stopped.
    hub.repositories["acme/long"] = tiny_llama.repository(max_position_embeddings=500_000)
    endless = LocalModel(source="acme/long", context_window=500_000, max_tokens=500_000)
    model, started = SchemaTools(model=endless), asyncio.Event()
    await asyncio.to_thread(lambda: next(model.stream("Count.", ignore_eos=True)))

    async def ramble():
        async for _ in model.astream("Count.", ignore_eos=True):
            started.set()

    task = asyncio.create_task(ramble())
    await asyncio.wait_for(started.wait(), 60)
    task.cancel()
    reply = await asyncio.wait_for(model.ainvoke("Hi", max_tokens=1), 60)
    assert reply.usage_metadata["output_tokens"] == 1


@pytest.mark.real_model
def test_model_without_tool_calls_uses_a_tool_once_and_then_answers():
    def weather(city: Literal["Oslo"]) -> str:
        """The weather in a city."""
        return "Rain"

    model = LocalModel(source=SOURCE, max_tokens=40)
    question = "What is the weather in Oslo?"
    with get_usage_metadata_callback() as usage:
        call = model.bind_tools([weather], tool_choice="any").invoke(question)
    assert usage.usage_metadata[SOURCE] == call.usage_metadata

    history = [question, call, ToolMessage("Rain", tool_call_id=call.tool_calls[0]["id"])]
    answer = model.bind_tools([weather]).invoke(history)
    assert (call.tool_calls[0]["args"], answer.tool_calls) == ({"city": "Oslo"}, [])
    assert answer.text


def test_even_random_weights_give_valid_typed_output(hub):
    model = SchemaTools(model=LocalModel(source="acme/tiny", max_tokens=6000), max_string_length=20)
    assert isinstance(model.with_structured_output(Trip).invoke("Go."), Trip)


def test_model_with_a_template_for_tools_makes_its_own_calls(hub):
    class Switch(BaseModel):
        on: bool

    hub.repositories["acme/native"] = tiny_llama.repository(TOOLS_TEMPLATE)
    model = local_model("acme/native").bind_tools([Switch, Stop], tool_choice="Switch")
    # The bias makes random weights begin the call instead of chatting first.
    reply = model.invoke("Go.", logit_bias=[["<tool_call>", 1000]], max_tokens=150)
    call = reply.tool_calls[0]
    assert (call["name"], list(call["args"]), len(call["id"])) == ("Switch", ["on"], 9)
