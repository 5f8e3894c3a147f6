import os
import sqlite3
import subprocess
import sys
import threading

import pytest

from teamgraph import Workflow
from tests.store.files import sql


@pytest.mark.skipif(os.name == "nt", reason="It forks, and kills with SIGKILL.")
def test_runs_killed_at_random_moments_finish_alike_and_repeat_only_calls_in_flight(pytestconfig):
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "6"]
    ended = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=900)
    assert ended.stdout.startswith("6 of 6 killed runs kept every promise."), ended.stdout + ended.stderr


def test_a_function_starts_only_once_the_work_before_it_is_saved_however_slow_the_disk(tmp_path):
    store = tmp_path / "runs.db"

    def first(task):
        blocker = sqlite3.connect(store, check_same_thread=False)
        blocker.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, blocker.close).start()
        return "FIRST-RESULT"

    def second(task):
        return any(b"FIRST-RESULT" in value for (value,) in sql(store, "SELECT value FROM writes"))

    assert Workflow([first, second]).run("Go.", store=store).output is True
