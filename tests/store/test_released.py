"""Stores that released versions wrote still open, and their runs go on."""

import re
import shutil
from pathlib import Path

import pytest

from teamgraph import Store
from tests.store.released.write import build

RELEASED = sorted(Path(__file__).with_name("released").glob("*.db"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.stem)
def store(request, file):
    return Store(shutil.copy(request.param, file))


def test_there_is_one_and_none_holds_a_path():
    assert RELEASED
    for path in RELEASED:
        assert not re.search(rb"\.py\b|/(tmp|home|Users|var)/", path.read_bytes())


def test_its_finished_thread_can_be_read_and_goes_on(store):
    latest = store.result(store.runs(thread="finished")[0].id)
    assert (latest.answer, latest.usage.calls) == ("finder: 5 euros", 3)
    assert "price() → 5 euros" in str(latest.trace)
    result = build([]).run("And tomorrow?", thread="finished", store=store)
    asked = [message.text for message in result.messages if message.type == "human"]
    assert (asked, result.state) == (["What does it cost?", "And now?", "And tomorrow?"], {"notes": ["first"]})


def test_its_paused_run_resumes_and_repeats_no_saved_step(store):
    paused, done = store.result(store.runs(thread="paused")[0].id), []
    approval, question = paused.pending
    result = build(done).resume(paused.id, [approval.approve(), question.reply("Monday")], store=store)
    assert result.answer == "finder: 5 euros\n\npayer: paid 5\n\ndue Monday"
    assert (done, result.state) == (["pay", "payer"], {"notes": ["noted"]})
