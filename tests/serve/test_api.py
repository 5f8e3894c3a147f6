from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph import Store
from tests.serve.servers import unique, until


def test_a_run_is_started_and_read(office):
    run = office.run("Say **你好** there")
    assert (run["status"], run["task"], run["answer"]) == ("done", "Say **你好** there", "**你好** there")
    assert run["answer_html"] == "<p><strong>你好</strong> there</p>\n"
    assert (run["usage"]["calls"], run["budget"]["calls"]) == (4, 20)
    assert Store(office.folder / "runs.db").result(run["id"]).answer == run["answer"]


def test_the_team_is_described(office):
    team = office.get("/api/team").json()
    assert (team["name"], team["kind"], team["ceiling"]["calls"]) == ("office", "supervisor", 50)
    assert "clerk" in team["svg"]


def test_messages_to_a_thread_run_in_order_and_see_earlier_turns(office):
    thread = unique()
    runs = [office.start(task, thread=thread) for task in ("Say one", "Say two", "Recall")]
    assert office.stopped(runs[-1])["answer"] == "Say one | one | Say two | two"
    assert [run["id"] for run in office.runs(thread=thread)] == runs[::-1]
    assert [run["id"] for run in office.runs(thread=thread, before=runs[2], limit=1)] == [runs[1]]
    assert office.runs(thread=thread, status="paused") == []


def test_requests_with_one_idempotency_key_start_one_run(office):
    key = unique()

    def post(task):
        return office.post("/api/runs", json={"task": task}, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(8) as pool:
        (run,) = {response.json()["id"] for response in pool.map(post, [f"Say {key}"] * 8)}
    office.stopped(run)
    assert post(f"Say {key}").json()["answer"] == key
    assert office.deeds(key) == ["prepared"]
    assert post("Say something else").status_code == 409
    key = ""
    assert post("Say it").json()["id"] != post("Say it").json()["id"]


@pytest.mark.parametrize(
    ("kind", "value", "deeds"),
    [("approve", None, ["paid 900"]), ("edit", {"amount": 9}, ["paid 9"]), ("reject", "Too much.", [])],
)
def test_a_decision_that_is_sent_several_times_counts_once(office, kind, value, deeds):
    bill = unique()
    run = office.run(f"Pay {bill}")
    (request,) = run["pending"]
    assert run["id"] in [each["id"] for each in office.runs(status="paused")]
    for _ in range(3):
        accepted = office.decide(run["id"], request, kind, value)
        assert (accepted.status_code, accepted.json()["pending"]) == (202, [])
    assert office.stopped(run["id"])["status"] == "done"
    assert office.deeds(bill) == deeds


def test_a_request_is_decided_while_the_run_works_on_another(office):
    bill = unique()
    run = office.run(f"Split {bill}")
    large, small = run["pending"]
    office.decide(run["id"], small)
    until(lambda: "holding" in office.deeds(bill))
    assert office.decide(run["id"], large).status_code == 202
    office.decide(run["id"], large, "reject")
    office.release(bill)
    assert office.stopped(run["id"])["status"] == "done"
    assert office.deeds(bill) == ["paid 5", "holding", "paid 900"]


def test_questions_are_answered_one_after_another(office):
    run = office.run("Ask me")
    for reply in ("Monday", "noon"):
        office.decide(run["id"], run["pending"][0], "reply", reply)
        run = office.stopped(run["id"])
    assert run["answer"] == "Monday at noon"


def test_a_wrong_decision_is_refused_and_the_run_still_waits(office):
    run = office.run("Pay wrongly")
    (request,) = run["pending"]
    assert request["id"] in office.decide(run["id"], {"id": "other"}).json()["error"]["message"]
    assert office.decide(run["id"], request, "reply", "Yes").status_code == 400
    assert office.decide(run["id"], request, "edit", 5).status_code == 400
    assert office.post(f"/api/runs/{run['id']}/resume").json() == run


def test_a_budget_is_raised_up_to_the_ceiling_and_no_further(office):
    run = office.run("Say more", budget={"calls": 2})
    assert (run["status"], run["spent"]) == ("paused", {"name": "calls", "limit": 2})
    resume = f"/api/runs/{run['id']}/resume"
    for budget in ({"calls": 51}, {"calls": None}, {"tokens": 10**9}, {"depth": 6}):
        assert office.post(resume, json={"budget": budget}).status_code == 403
        assert office.post("/api/runs", json={"task": "Say it", "budget": budget}).status_code == 403
    assert office.post(resume, json={"budget": {"calls": 50}}).json()["budget"]["calls"] == 50
    assert office.stopped(run["id"])["answer"] == "more"


def test_a_failed_run_says_why_and_is_tried_again(office):
    mended = unique()
    run = office.run(f"Fail {mended}")
    assert run["status"] == "failed"
    assert "The model is down." in run["reason"]
    office.release(mended)
    office.post(f"/api/runs/{run['id']}/resume", json={})
    assert office.stopped(run["id"])["answer"] == mended


def test_running_queued_and_paused_runs_are_cancelled_for_good(office):
    thread = unique()
    running = office.holding(thread, thread=thread)
    queued = office.start(f"Say {thread}", thread=thread)
    for run in (queued, running, office.run("Pay never")["id"]):
        assert office.post(f"/api/runs/{run}/cancel").json()["status"] == "cancelled"
        assert office.post(f"/api/runs/{run}/resume").status_code == 409
    assert "was not finished" in office.run("Recall", thread=thread)["answer"]
    assert office.deeds(thread) == ["prepared", "holding"]


def test_another_process_cancels_a_run(office):
    run = office.holding(unique())
    Store(office.folder / "runs.db").cancel(run)
    assert office.stopped(run)["status"] == "cancelled"


def test_the_trace_has_spans_and_each_call_opens(office):
    run = office.run("Say traced")["id"]
    trace = office.get(f"/api/runs/{run}/trace").json()
    members = [span for span in trace["spans"] if span["kind"] == "member"]
    assert [(span["name"], span["step"]) for span in members] == [("office", None), ("clerk", "a"), ("writer", "b")]
    assert trace["findings"] == []
    last = trace["spans"][-1]
    assert last["parent"] == members[-1]["number"]
    call = office.get(f"/api/runs/{run}/calls/{last['number']}").json()
    assert "Prepared." in call["messages"][-1]["content"]
    assert (call["reply"]["content"], call["usage"]["calls"], call["withheld"][0]["what"]) == ("traced", 1, "working")
    assert office.get(f"/api/runs/{run}/calls/1").status_code == 404


@pytest.mark.parametrize("path", ["runs/none", "runs/none/events", "runs/none/trace", "runs/none/calls/3", "other"])
def test_what_does_not_exist_is_not_found(office, path):
    response = office.get(f"/api/{path}")
    assert response.status_code == 404
    assert response.json()["error"]["message"]
