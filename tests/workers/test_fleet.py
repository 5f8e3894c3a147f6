"""Two servers and a worker, when nothing breaks."""

import asyncio
import re

from openai import OpenAI
from temporalio.client import Client

from teamgraph import Store
from tests.serve.servers import TOKEN, answer_in, unique, until


def workflows(rig):
    """The status and history of each that is this fleet's."""
    (queue,) = set(re.findall(r'"task_queue": "(.*?)"', "".join(log.read_text() for log in rig.folder.glob("*.log"))))

    async def read():
        client = await Client.connect(rig.temporal.address)
        return [
            (each.status.name, await client.get_workflow_handle(each.id, run_id=each.run_id).fetch_history())
            async for each in client.list_workflows(f"TaskQueue = '{queue}'")
        ]

    return asyncio.run(read())


def test_a_run_that_one_server_accepts_is_streamed_by_another_word_by_word(fleet):
    _, one, other = fleet
    gate, thread = unique(), unique()
    one.holding(gate, thread=thread)
    run = one.start("Write one two three four", thread=thread)
    with other.following(run) as events:
        one.release(gate)
        seen = list(events)
    assert answer_in(seen) == other.read(run)["answer"] == "one two three four"
    assert sum(event["kind"] == "answer" for event in seen) == 4
    stored = [event["seq"] for event in seen if event["kind"] not in ("text", "answer")]
    assert stored == list(range(1, len(stored) + 1))
    for at, event in enumerate(seen):
        assert answer_in([*seen[: at + 1], *one.events(run, event["id"])]) == "one two three four"


def test_an_answer_that_is_longer_than_a_notification_arrives_whole(fleet):
    _, one, other = fleet
    text = "字" * 30_000 + " end"
    assert answer_in(other.events(one.start(f"Write {text}"))) == text


def test_messages_to_one_thread_keep_their_order_across_servers(fleet):
    _, one, other = fleet
    thread = unique()
    for number in range(12):
        (one, other)[number % 2].start(f"Write {number}", thread=thread)
    recalled = one.run("Recall", thread=thread)["answer"].split(" | ")
    assert recalled == [text for number in range(12) for text in (f"Write {number}", str(number))]


def test_approvals_wait_without_a_worker_or_a_workflow(fleet):
    rig, one, other = fleet
    names = [unique() for _ in range(3)]
    paused = [one.run(f"Pay {name}") for name in names]
    until(lambda: all(status != "RUNNING" for status, _ in workflows(rig)))
    for run in paused:
        other.decide(run["id"], run["pending"][0])
    assert [one.stopped(run["id"])["answer"] for run in paused] == ["Paid 900."] * 3
    assert [one.deeds(name) for name in names] == [["paid 900"]] * 3


def test_a_running_and_a_queued_run_are_cancelled_and_their_thread_goes_on(fleet):
    _, one, other = fleet
    thread, name = unique(), unique()
    running, queued = one.holding(unique(), thread=thread), one.start(f"Write {name}", thread=thread)
    for run in (queued, running):
        other.post(f"/api/runs/{run}/cancel").raise_for_status()
        assert one.stopped(run)["status"] == "cancelled"
    assert "was not finished" in one.run("Recall", thread=thread)["answer"]
    assert one.deeds(name) == []


def test_a_spent_budget_pauses_and_can_be_raised(fleet):
    _, one, other = fleet
    name = unique()
    paused = one.run(f"Write {name}", budget={"calls": 3})
    assert (paused["status"], paused["spent"]["name"]) == ("paused", "calls")
    other.post(f"/api/runs/{paused['id']}/resume", json={"budget": {"calls": 4}}).raise_for_status()
    assert (one.stopped(paused["id"])["answer"], one.deeds(name)) == (name, ["prepared"])


def test_a_failed_run_is_not_retried_until_it_is_resumed(fleet):
    rig, one, other = fleet
    gate = unique()
    failed = one.run(f"Fail {gate}")
    until(lambda: all(status != "RUNNING" for status, _ in workflows(rig)))
    assert [event["kind"] for event in one.events(failed["id"])].count("run_start") == 1
    assert "The model is down." in failed["reason"]
    one.release(gate)
    other.post(f"/api/runs/{failed['id']}/resume").raise_for_status()
    assert one.stopped(failed["id"])["answer"] == gate


def test_the_limit_on_runs_is_shared_by_the_servers(fleet):
    _, one, other = fleet
    gate = unique()
    runs = [(one, other)[number % 2].start(f"Hold {gate}") for number in range(20)]
    assert one.post("/api/runs", json={"task": "Write more"}).status_code == 429
    one.release(gate)
    assert {other.stopped(run)["status"] for run in runs} == {"done"}


def test_a_tool_that_blocks_the_event_loop_is_not_taken_for_a_dead_worker(fleet):
    rig, one, _ = fleet
    name = unique()
    run = one.run(f"Block {name}")
    assert (run["answer"], one.deeds(name)) == ("Unblocked.", ["blocking"])
    until(lambda: all(status != "RUNNING" for status, _ in workflows(rig)))
    (history,) = [
        history for _, history in workflows(rig) if run["id"].encode() in history.events[0].SerializeToString()
    ]
    assert {event.activity_task_started_event_attributes.attempt for event in history.events} == {0, 1}


def test_only_ids_pass_through_temporal(fleet):
    rig, one, _ = fleet
    paused = one.run("Pay PRIVATE", thread="PRIVATE@example.com")
    one.decide(paused["id"], paused["pending"][0], "reject", "PRIVATE")
    one.stopped(paused["id"])
    until(lambda: all(status != "RUNNING" for status, _ in workflows(rig)))
    histories = [history for _, history in workflows(rig)]
    sent = b"".join(
        each.SerializeToString() + history.workflow_id.encode() for history in histories for each in history.events
    )
    assert paused["id"].encode() in sent
    assert b"PRIVATE" not in sent


def test_a_run_that_was_stored_and_never_sent_is_found(fleet):
    rig, one, _ = fleet
    gate = unique()
    failed = one.run(f"Fail {gate}")
    until(lambda: all(status != "RUNNING" for status, _ in workflows(rig)))
    one.release(gate)
    rig.sql("INSERT INTO orders VALUES (%s, 'go on', '{}')", failed["id"])
    assert one.stopped(failed["id"])["answer"] == gate


def test_a_chat_client_and_the_library_see_the_workers_runs(fleet):
    rig, one, _ = fleet
    with OpenAI(base_url=f"{one.url}/v1", api_key=TOKEN) as chat:
        reply = chat.chat.completions.create(model="office", messages=[{"role": "user", "content": "Write hello"}])
    assert reply.choices[0].message.content == Store(rig.store).result(reply.teamgraph["id"]).answer == "hello"
