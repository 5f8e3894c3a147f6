from itertools import takewhile

from teamgraph import Agent
from teamgraph.testing import ScriptedModel, call
from tests.serve.servers import answer_in, in_thread, unique


def stored(events):
    return [event["seq"] for event in events if event["kind"] not in ("text", "answer")]


def test_a_stream_has_every_event_and_the_answer_as_it_is_written(office):
    gate = unique()
    office.holding(gate, thread=gate)
    run = office.start("Say one two three", thread=gate)
    with office.following(run) as stream:
        office.release(gate)
        events = list(stream)
    assert stored(events) == [event["seq"] for event in office.get(f"/api/runs/{run}/trace").json()["events"]]
    assert [event["data"]["text"] for event in events if event["kind"] == "answer"] == ["one ", "two ", "three"]
    assert events[-1]["data"] == {"status": "done", "reason": None}


def test_a_client_that_reconnects_after_every_event_misses_and_repeats_nothing(office):
    words = " ".join(map(str, range(30)))
    run, events = office.start(f"Say {words}"), []
    while not events or events[-1]["kind"] != "run_end":
        with office.following(run, events[-1]["id"] if events else "") as stream:
            events.append(next(stream))
    assert stored(events) == list(range(1, events[-1]["seq"] + 1))
    assert answer_in(events) == words
    assert office.events(run, events[-1]["id"]) == []


def test_a_live_stream_goes_on_from_the_middle_of_a_reply(office):
    gate = unique()
    run = office.start(f"Hold {gate}")

    def until_held(last=""):
        with office.following(run, last) as stream:
            return list(takewhile(lambda event: event["data"].get("tool") != "hold", stream))

    whole = until_held()
    assert "text" in [event["kind"] for event in whole]
    for at, event in enumerate(whole, 1):
        assert until_held(event["id"]) == whole[at:]
    office.release(gate)


def test_a_client_that_comes_back_after_the_end_gets_the_rest_of_the_answer(office):
    gate = unique()
    office.holding(gate, thread=gate)
    run = office.start("Say one two three", thread=gate)
    with office.following(run) as stream:
        office.release(gate)
        first = next(event for event in stream if event["kind"] == "answer")
    office.run("Recall", thread=gate)
    assert answer_in([first, *office.events(run, first["id"])]) == "one two three"
    assert answer_in(office.events(run)) == "one two three"


def test_a_stream_ends_at_a_pause_and_goes_on_after_the_decision(office):
    run = office.start(f"Pay {unique()}")
    before = office.events(run)
    assert before[-1]["data"]["status"] == "paused"
    office.decide(run, before[-2]["data"])
    after = office.events(run, before[-1]["id"])
    assert stored(before + after) == list(range(1, after[-1]["seq"] + 1))
    assert answer_in(after) == "Paid 900."


def test_values_that_json_lacks_still_reach_a_strict_reader(office_app):
    def measure(size: float) -> str:
        """Measure."""
        return "line\u2028break"

    agent = Agent("meter", tools=[measure], model=ScriptedModel([call("measure", size=float("inf")), "Done."]))
    with in_thread(office_app(agent)) as client:
        events = {event["kind"]: event["data"] for event in client.events(client.start("Go."))}
    assert (events["tool_start"]["args"], events["tool_end"]["result"]) == ({"size": "Infinity"}, "line\u2028break")
