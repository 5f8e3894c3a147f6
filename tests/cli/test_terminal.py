"""The command line on a real pseudo-terminal."""

import json
import shlex
import sys

import pytest

pexpect = pytest.importorskip("pexpect")


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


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


def test_a_terminal_gets_the_answer_rendered_from_run_and_from_resume(teamgraph):
    run = json.loads(teamgraph("run", "this", "--team", "desks.py:echoing", "--json").out)["id"]
    for arguments in (["run", "this", "--team", "desks.py:echoing"], ["resume", run]):
        assert "Heard \x1b[1mthis\x1b[0m" in rest_of(at_terminal(*arguments))[1]


@pytest.mark.parametrize(
    ("setting_up", "keys", "second"), [("", "\x1b[A!", "one!"), ("sys.modules['readline'] = None;", "two", "two")]
)
def test_chat_recalls_a_line_where_it_can_and_keeps_its_prompt_out_of_a_pipe(folder, setting_up, keys, second):
    program = f"import sys; {setting_up} from teamgraph.cli import main; main()"
    command = shlex.join([sys.executable, "-c", program, "chat", "--team", "desks.py:echoing"])
    child = pexpect.spawn("sh", ["-c", f"{command} > answers"], encoding="utf-8", timeout=120)
    for typed in ("one", keys, "exit"):
        child.expect(r"\n(\x1b\[\?\d+h)*> ")
        child.sendline(typed)
    assert rest_of(child)[0] == 0
    assert (folder / "answers").read_text() == f"Heard **one**\nHeard **{second}**\n"
