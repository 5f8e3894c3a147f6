import asyncio
import threading
from functools import partial

import pytest
from langchain.agents.middleware import PIIMiddleware, TodoListMiddleware, after_model, wrap_model_call, wrap_tool_call
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from pydantic import BaseModel

from teamgraph import Agent, RunFailed, UsageError, idempotency_key
from teamgraph.testing import ScriptedModel, call
from tests.scripts import assert_portable, events, says, streamed, uses


def add(a: int, b: int):
    """Add two numbers.

    Args:
        a: The first.
        b: The second.
    """
    return a + b


def test_an_agent_runs_all_its_tool_calls_in_parallel_and_reads_their_results():
    together = threading.Barrier(12, timeout=10)

    def meet(n: int):
        together.wait()
        return n * 100

    agent = says("agent", [call("meet", n=n) for n in range(12)], "Done.", tools=[meet])
    assert agent.run("Go.").answer == "Done."
    assert [message.text for message in agent.model.requests[1].messages[3:]] == [str(n * 100) for n in range(12)]


def test_any_callable_is_a_tool_and_fixed_arguments_stay_hidden():
    def 查询(词: str):
        return f"found {词}"

    async def wait():
        return "waited"

    agent = Agent("agent", tools=[查询, wait, partial(add, b=10)], model=ScriptedModel([
        lambda request: [call(next(iter(request.tools)), 词="x"), call("wait"), call("add", a=1)], "Done.",
    ]))  # fmt: skip
    result = agent.run("Go.")
    assert [message.text for message in agent.model.requests[1].messages[3:]] == ["found x", "waited", "11"]
    tools = agent.model.requests[0].tools
    assert all(name.isascii() for name in tools)
    assert "查询" in next(iter(tools.values()))["description"]
    assert list(tools["add"]["parameters"]["properties"]) == ["a"]
    assert {event.data["tool"] for event in events(result, "tool_start")} == {"查询", "wait", "add"}


BROKEN_JSON = AIMessage("", invalid_tool_calls=[{"id": "c1", "name": "add", "args": "{BROKEN", "error": None}])


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (call("subtract", a=1), "Tools: add"),
        (call("加 法"), "Tools: add"),
        (call("add", a="one", b=2), "a: Input should be a valid integer"),
        (call("add", a=1), "b: Field required"),
        (BROKEN_JSON, "not valid JSON"),
        ("", "empty"),
        (" \n", "empty"),
        (AIMessage("Half a sen", response_metadata={"finish_reason": "length"}), "cut off"),
        (AIMessage("Half a sen", response_metadata={"finish_reason": "content_filter"}), "filtered"),
    ],
)
def test_a_bad_reply_is_corrected_and_three_in_a_row_fail(bad, told):
    agent = says("agent", bad, bad, call("add", a=1, b=2), bad, bad, "Three.", tools=[add])
    result = agent.run("Go.")
    assert result.answer == "Three."
    assert told in agent.model.requests[1].last.text
    for request in agent.model.requests:
        assert_portable(request.messages)
        assert "BROKEN" not in repr(request)
    assert all(message.text.strip() or message.tool_calls for message in result.messages if message.type == "ai")
    with pytest.raises(RunFailed, match="3 unusable replies") as failure:
        says("agent", bad, tools=[add]).run("Go.")
    assert failure.value.result.usage.calls == 3


def test_a_good_call_beside_a_bad_one_runs():
    agent = says("agent", [call("nothing"), call("add", a=1, b=2)], "Done.", tools=[add])
    agent.run("Go.")
    assert [message.text[:8] for message in agent.model.requests[1].messages[3:]] == ["There is", "3"]


def test_a_cut_off_reply_that_has_streamed_ends_in_an_error():
    with pytest.raises(RunFailed, match="cut off"):
        list(
            says("agent", AIMessage("Half a sen", response_metadata={"finish_reason": "length"}), "Whole.").stream(
                "Go."
            )
        )


def test_calls_that_share_an_id_get_their_own():
    same = AIMessage("", tool_calls=[{"id": "call_0", "name": "add", "args": {"a": n, "b": 0}} for n in (1, 2)])
    agent = says("agent", same, same, "Done.", tools=[add])
    agent.run("Go.")
    assert_portable(agent.model.requests[2].messages)
    assert [message.text for message in agent.model.requests[2].messages if message.type == "tool"] == ["1", "2"] * 2


class Sum(BaseModel):
    total: int


@pytest.mark.parametrize("reply", [call("answer", total=3), '{"total": 3}', '```json\n{"total": 3}\n```'])
def test_typed_output_comes_from_a_tool_call_or_from_json_text(reply, store):
    result = says("agent", reply, output=Sum).run("Go.", store=store)
    assert (result.output, result.answer, result.usage.calls) == (Sum(total=3), '{"total": 3}', 1)


@pytest.mark.parametrize("bad", ["It is three.", call("answer", total="many"), '{"sum": 3}'])
def test_prose_or_the_wrong_shape_is_no_typed_output(bad):
    assert says("agent", bad, call("answer", total=3), output=Sum).run("Go.").output == Sum(total=3)
    with pytest.raises(RunFailed, match="unusable"):
        says("agent", bad, output=Sum).run("Go.")


def test_a_typed_answer_waits_for_the_results_of_other_calls():
    replies = [call("add", a=1, b=2), call("answer", total=0)], call("answer", total=3)
    assert says("agent", *replies, output=Sum, tools=[add]).run("Go.").output == Sum(total=3)


def test_a_tool_that_raises_is_shown_to_the_agent_and_its_traceback_to_the_trace():
    def explode():
        raise KeyError("gone")

    result = uses("agent", explode).run("Go.")
    assert result.answer == "agent: Error: KeyError: 'gone'"
    assert 'raise KeyError("gone")' in events(result, "tool_end")[0].data["traceback"]


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_tool_that_hangs_passes_its_time_limit(kind):
    release = threading.Event()

    async def hang():
        await asyncio.Event().wait()

    def block():
        release.wait()

    result = uses("agent", hang if kind == "async" else block, settings={"tool_timeout": 0.05}).run("Go.")
    release.set()
    assert "No result within 0.05 seconds" in result.answer


def test_a_huge_tool_result_is_cut_and_says_so():
    def flood():
        return "x" * 5_000_000

    agent = uses("agent", flood)
    agent.run("Go.")
    seen = agent.model.requests[1].last.text
    assert len(seen) < 41_000
    assert "of 5,000,000 characters" in seen


def test_the_same_call_with_the_same_result_is_nudged_once_and_then_paused():
    agent = says("agent", call("add", a=1, b=1), tools=[add])
    result = agent.run("Go.")
    assert (result.status, result.usage.calls, len(events(result, "nudge"))) == ("paused", 4, 1)
    assert "agent keeps calling add" in result.reason
    assert "repeating yourself" in agent.model.requests[-1].last.text


def test_polling_whose_result_changes_is_no_loop():
    progress = iter(range(11))

    def poll():
        return next(progress)

    model = ScriptedModel(lambda request: "Done." if request.last.text == "10" else call("poll"))
    result = Agent("agent", tools=[poll], model=model).run("Go.")
    assert (result.answer, events(result, "nudge")) == ("Done.", [])


def test_a_direct_tool_answers_unless_it_failed():
    @tool(return_direct=True)
    def divide(by: int):
        """Divide ten."""
        return 10 // by

    result = says("agent", call("divide", by=0), call("divide", by=5), tools=[divide]).run("Go.")
    assert (result.answer, result.usage.calls) == ("2", 2)


def test_each_tool_call_has_its_own_idempotency_key():
    keys = []

    def act(n: int):
        keys.append(idempotency_key())

    says("agent", [call("act", n=1), call("act", n=2)], "Done.", tools=[act]).run("Go.")
    assert len(set(keys)) == 2


def test_sync_middleware_works():
    @wrap_model_call
    def stamp(request, handler):
        return handler(request.override(system_prompt=f"{request.system_prompt} STAMP"))

    @wrap_tool_call
    def double(request, handler):
        message = handler(request)
        return message.model_copy(update={"content": message.text * 2})

    agent = uses("agent", add, a=1, b=2, settings={"middleware": [stamp, double]})
    assert agent.run("Go.").answer == "agent: 33"
    assert "STAMP" in agent.model.requests[0].text


def test_middleware_with_tools_and_state_of_its_own_works():
    todos = call("write_todos", todos=[{"content": "Add.", "status": "pending"}])
    agent = says("agent", todos, "Done.", middleware=[TodoListMiddleware()])
    assert agent.run("Go.").answer == "Done."
    assert "Add." in agent.model.requests[1].last.text


def test_an_answer_that_middleware_replaces_is_never_streamed():
    @after_model
    def censor(state, runtime):
        return {"messages": [AIMessage("Withheld.", id=state["messages"][-1].id)]}

    assert streamed(says("agent", "A secret.", middleware=[censor]).stream("Go."))[0] == ["Withheld."]


def test_pii_middleware_also_covers_earlier_turns():
    agent = says("agent", "Noted.", middleware=[PIIMiddleware("email")])
    agent.run("Write to me at someone@example.com.", thread="t")
    agent.run("Again.", thread="t")
    assert "Write to me at" in agent.model.requests[1].text
    assert "someone@example.com" not in agent.model.requests[1].text


def test_images_in_a_task_reach_the_model():
    image = {"type": "image", "url": "https://example.com/chart.png"}
    agent = says("agent", "A chart.")
    agent.run([{"type": "text", "text": "What is this?"}, image])
    assert image in agent.model.requests[0].last.content


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tools": [add], "approve": ["ad"]}, "'ad', which is not one of its tools. Tools: add"),
        ({"tools": [add], "approve": "add"}, r"approve=\[...\]"),
        ({"tools": [add, add]}, "two tools named 'add'"),
        ({"tools": [Agent("other")]}, "as_tool"),
        ({"output": dict}, "Pydantic class"),
        ({"share": "all"}, '"results", "full" or a function'),
        ({"model": 4}, "not a chat model"),
    ],
)
def test_mistakes_are_named_when_the_agent_is_built(settings, message):
    with pytest.raises(UsageError, match=message):
        Agent("agent", **settings)


@pytest.mark.parametrize(
    ("task", "message"), [("  ", "empty"), ({"messages": []}, "not a dict"), ("x" * 4_000_001, "limit")], ids=range(3)
)
def test_a_bad_task_is_refused(task, message):
    with pytest.raises(UsageError, match=message):
        says("agent", "x").run(task)
