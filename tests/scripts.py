"""Scripted members that many tests need."""

from teamgraph import Agent
from teamgraph.testing import ScriptedModel, call


def says(name, *replies, delay=0, **settings):
    """An agent that makes these replies in order, or always the one."""
    script = (lambda request: replies[0]) if len(replies) == 1 else list(replies)
    return Agent(name, f"Is {name}.", model=ScriptedModel(script, delay=delay), **settings)


def uses(name, tool, *, approve=False, delay=0, settings=None, **args):
    """An agent that calls its tool once, and reports the result."""
    tool_name = getattr(tool, "name", None) or tool.__name__

    def script(request):
        return f"{name}: {request.last.text}" if request.last.type == "tool" else call(tool_name, **args)

    model = ScriptedModel(script, delay=delay)
    return Agent(name, f"Is {name}.", model=model, tools=[tool], approve=[tool_name] * approve, **settings or {})


def events(result, kind):
    return [event for event in result.trace if event.kind == kind]


def streamed(stream):
    """The answer's pieces, and the result."""
    seen = list(stream)
    return [event.text for event in seen if event.kind == "answer"], seen[-1].result


def assert_portable(messages):
    """The shape that every provider accepts."""
    kinds = [message.type for message in messages]
    assert kinds[:2] == ["system", "human"]
    assert "system" not in kinds[1:]
    assert kinds[-1] in ("human", "tool")
    waiting, ids = [], set()
    for before, message in zip(kinds, messages[1:], strict=False):
        assert message.name is None
        if message.type == "tool":
            assert waiting
            assert message.tool_call_id == waiting.pop(0)
            assert message.content
            continue
        assert not waiting
        assert before != message.type
        assert (before, message.type) != ("tool", "human")
        calls = getattr(message, "tool_calls", [])
        assert message.text.strip() or calls
        assert not getattr(message, "invalid_tool_calls", [])
        waiting = [each["id"] for each in calls]
        assert len(ids | set(waiting)) == len(ids) + len(waiting)
        ids |= set(waiting)
    assert not waiting
