import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(os.name == "nt", reason="It forks, and kills with SIGKILL.")
def test_runs_killed_at_random_moments_finish_alike_and_repeat_only_calls_in_flight(pytestconfig):
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "6"]
    ended = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=900)
    assert ended.stdout.startswith("6 of 6 killed runs kept every promise."), ended.stdout + ended.stderr
