"""Many runs: how they are made, counted and stopped."""

import asyncio
import csv
import json

import pytest

from teamgraph import Agent, Budget, Store, Supervisor, UsageError, as_member
from teamgraph.insight.evaluation import Case, EvaluationStopped, aevaluate, evaluate
from teamgraph.testing import ScriptedModel, delegate, step
from tests.insight.evaluation.shop import invoices, shop
from tests.providers.conftest import server  # noqa: F401
from tests.providers.servers.base import Refusal

MODEL = "deepseek:deepseek-flash"


def test_failed_and_paused_runs_count_against_accuracy_and_are_all_named():
    def desk(task):
        if task.startswith("break"):
            raise OSError("The disk is full.")
        return "Fine."

    broken = [Case(f"break {number}", answer="fine") for number in range(15)]
    report = evaluate(desk, [Case("work", answer="fine"), *broken])
    assert (report.accuracy, report.scores["desk"].failed, report.passed) == (1 / 16, 15, False)
    assert all(f'"{case.task}": failed: OSError: The disk is full.' in str(report) for case in broken)

    report = evaluate(shop(), invoices(2), budget=Budget(calls=1))
    assert (report.accuracy, report.scores["shop"].paused) == (0, 2)
    assert "limit on calls" in str(report)


async def test_runs_overlap_up_to_the_limit_and_come_back_in_order():
    running, most, full = set(), 0, asyncio.Event()

    async def desk(task):
        nonlocal most
        running.add(task)
        most = max(most, len(running))
        if len(running) == 3:
            full.set()
        if task != "0":
            await full.wait()
        running.remove(task)
        return task

    report = await aevaluate(desk, [Case(str(n), answer=n) for n in range(9)], concurrency=3)
    assert (most, report.passed, [trial.number for trial in report.trials]) == (3, True, list(range(1, 10)))


async def test_the_sync_form_works_in_a_running_loop_and_keeps_runs_when_asked(tmp_path):
    report = evaluate(shop(), invoices(2), repeats=2, store=tmp_path / "runs.db", threshold=1)
    assert (report.passed, report.scores["shop"].calls) == (True, 3)
    assert {run.id for run in Store(tmp_path / "runs.db").runs()} == {trial.result.id for trial in report.trials}


async def test_a_cancelled_evaluation_has_handed_over_its_runs_and_leaves_none_going():
    seen, stuck, ended = [], asyncio.Event(), []

    async def desk(task):
        if task != "quick":
            stuck.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.append(task)
        return "ok"

    cases = [Case(task, answer="ok") for task in ("quick", "slow")]
    task = asyncio.create_task(aevaluate(desk, cases, on_trial=seen.append))
    await stuck.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert ([trial.case.task for trial in seen], ended) == (["quick"], ["slow"])


def test_a_wrong_key_is_sent_once(server):  # noqa: F811
    server.authorization = "another key"
    with pytest.raises(EvaluationStopped, match="DEEPSEEK_API_KEY") as stop:
        evaluate(Agent("a", model=MODEL), invoices(20), concurrency=8, threshold=0)
    assert (len(server.exchanges), stop.value.evaluation.passed) == (1, False)


def test_a_members_wrong_key_stops_it_though_the_supervisor_answers(server):  # noqa: F811
    server.authorization = "another key"
    lead = ScriptedModel(lambda request: delegate(step("1", "a", "Go.", final=True)))
    with pytest.raises(EvaluationStopped, match="refused the API key"):
        evaluate(Supervisor([Agent("a", model=MODEL)], model=lead), invoices(20))
    assert len(server.exchanges) == 1


def test_one_outage_is_a_failed_run_and_a_lasting_one_stops_with_the_rest_kept(server):  # noqa: F811
    def provider(request):
        number = int(request.last.text.split()[-1])
        return Refusal("Insufficient Balance", 402) if number == 2 or number > 3 else str(number * 2)

    server.script = provider
    with pytest.raises(EvaluationStopped, match="5 runs in a row") as stop:
        evaluate(Agent("a", model=MODEL), invoices(20), concurrency=1)
    report = stop.value.evaluation
    assert [trial.passed for trial in report.trials] == [True, False, True] + [False] * 5
    assert "Stopped after 8 of 20 runs" in str(report)
    assert report.scores["a"].cost > 0


def test_a_comparison_says_when_a_provider_and_not_the_design_lost_a_run(server):  # noqa: F811
    server.replies("2", Refusal("Insufficient Balance", 402))
    report = evaluate([Agent("a", model=MODEL), Agent("b", model=MODEL)], invoices(1))
    assert "Runs that failed on a model call (1)" in str(report)


@pytest.mark.parametrize("options", [{"repeats": 0}, {"concurrency": 0}, {"threshold": 90}, {"repeat": 2}])
def test_wrong_options_are_refused(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        evaluate(shop(), invoices(1), **options)


def test_no_cell_of_an_export_is_a_formula_whatever_the_separator(tmp_path):
    texts = ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", " \r=1", "a;=1", "a\n=1", "＝1", 'a;"=1']
    report = evaluate(as_member(lambda task: task, name="=echo"), [Case(text, name=text, answer="x") for text in texts])
    report.save(tmp_path / "runs.csv")
    lines = (tmp_path / "runs.csv").read_text(encoding="utf-8-sig").splitlines(keepends=True)
    for separator in ",;\t":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]
    assert next(csv.DictReader(lines))["answer"] == "'=1+1"
    report.save(tmp_path / "runs.json")
    assert [trial["task"] for trial in json.loads((tmp_path / "runs.json").read_bytes())["trials"]] == texts


def test_a_models_text_stays_text_in_a_terminal_and_a_notebook():
    agent = Agent("a", model=ScriptedModel(["\x1b[2J[bold]<script>x</script>"]))
    report = evaluate(agent, [Case("Go.", answer="other")])
    assert r"\x1b[2J[bold]<script>" in str(report)
    page = report._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<td>0/1</td>" in page
