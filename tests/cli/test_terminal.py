"""The command line on a real pseudo-terminal."""

import sys

import pytest

pexpect = pytest.importorskip("pexpect")


def at_terminal(*arguments):
    return pexpect.spawn(sys.executable, ["-m", "teamgraph", *arguments], encoding="utf-8", timeout=120)


def rest_of(child):
    shown = child.read()
    child.close()
    return child.exitstatus, shown


def test_at_a_terminal_it_asks_and_a_bad_edit_is_asked_for_again(folder):
    child = at_terminal("run", "Go.", "--team", "desks.py:paying")
    for prompt, typed in [("ater?", "e"), ("JSON:", '{"amount": "lots"}'), ("ater?", "e"), ("JSON:", '{"amount": 7}')]:
        child.expect_exact(prompt)
        child.sendline(typed)
    status, shown = rest_of(child)
    assert (status, (folder / "paid.txt").read_text()) == (0, "7\n")
    assert "Paid 7." in shown


def test_escapes_and_markup_in_a_models_text_stay_text():
    for arguments in (["run", "Go.", "--team", "desks.py:noisy"], ["trace"]):
        status, shown = rest_of(at_terminal(*arguments))
        assert status == 0
        assert "[bold]plain[/bold]" in shown
        assert "\x1b]0;" not in shown
