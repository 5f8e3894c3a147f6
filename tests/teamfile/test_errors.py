import pytest

from teamgraph import UsageError, load_team

CODE = "number = 3\ndef tool(): ...\nfrom typing import Literal\ndef pick(result) -> Literal['nobody']: ..."
NETWORK = "network: n\nmembers:\n  - agent: writer\n  - agent: reviewer\n"
WORKFLOW = "workflow: w\nstages:\n  - agent: writer\n  - agent: reviewer\n"

MISTAKES = [
    ("", 1, '"agent: helper"'),
    ("# Only a comment\n", 1, "The file is empty"),
    ("- agent: a", 1, "has one of the keys agent, supervisor"),
    ("agnt: a", 1, 'Did you mean "agent"?'),
    ("agent：写手", 1, 'Write a plain ":"'),
    ("```yaml\nagent: a\n```", 1, "Remove the ``` lines"),
    ("agent:\xa0a\nshare: full", 1, "Replace the character U+00A0"),
    ("agent: a\nshare:\u3000full\ntools: []", 2, "Replace the character U+3000"),
    ("agent:\n", 1, "Give it a value"),
    ("agent: a\ninstruction: Hi", 2, 'Did you mean "instructions"?'),
    ("agent: a\nagent: b", 2, "already set on line 1"),
    ("agent: a\ntools:\n\t- web", 3, "Indent with spaces"),
    ("agent: a\ndescription: Note: this", 2, "in quotes"),
    ("agent: a\ndescription: 'open\nshare: full", 2, "Close the quote"),
    ('agent: a\ndescription: "C:\\Users"', 2, "single quotes"),
    ("agent: a\ntools: [web\nshare: full", 2, "Close the bracket"),
    ("agent: a\n---\nagent: b", 2, "one team"),
    ("agent: a\ndescription: *missing", 2, "&name"),
    ("agent: a\ndescription: !!python/name:os.getcwd", 2, "are not read"),
    ("agent: a\nshare: everything", 2, "Choices: results, full"),
    ("agent: a\nmodel: gpt-4o", 2, '"provider:name"'),
    ("agent: a\ntool_timeout: soon", 2, "should be a number"),
    ("agent: a\ntools: web", 2, "should be a list"),
    ("agent: a\ntools:\n  - search", 3, '"tools.py:search"'),
    ("agent: a\ntools:\n  - absent.py:tool", 3, "There is no file"),
    ("agent: a\ntools:\n  - absent:tool", 3, 'no module "absent"'),
    ("agent: a\ntools:\n  - parts:tol", 3, 'Did you mean "tool"?'),
    ("agent: a\ntools:\n  - parts:number", 3, "neither a function nor"),
    ("agent: a\ntools:\n  - parts:tool\n  - parts:tool", 4, "Rename one"),
    ("agent: a\ntools:\n  - documents: absent", 3, "relative to the team file"),
    ("agent: a\ntools:\n  - documents: .\n  - documents: parts.py", 4, "Rename one"),
    ("agent: a\ntools: [documents: .]\napprove:\n  - search", 4, "Tools: search_documents"),
    ("agent: a\ntools:\n  - mcp: {command: x, url: y}", 3, 'either "command"'),
    ("agent: a\ntools:\n  - mcp: {command: x}\n    only: [add]\napprove: [ad]", 5, 'Did you mean "add"?'),
    ("agent: a\ninput: {x: int}", 2, 'listed under "tools"'),
    ("agent: a\noutput: parts:tool", 2, "a Pydantic class"),
    ("agent: a\noutput:\n  score: integer", 3, "Choices: str, int"),
    ("agent: a\noutput:\n  two words: str", 3, "Start with a letter"),
    ("agent: a\noutput:\n  n: {type: int, default: many}", 3, "valid integer"),
    ("agent: a\nstate:\n  messages: list", 3, "reserved"),
    ("agent: a\nstate:\n  n:\n    type: int\n    reducer: append", 5, "Use add or max"),
    ("supervisor: s", 1, '"members" is missing'),
    ("supervisor: s\nmembers: []", 2, "is empty"),
    ("supervisor: s\nmembers:\n  - agent: a\n  - agent: b\n    handoffs: [a]", 5, "network or workflow around it"),
    (NETWORK + "  - agent: Writer", 5, "taken by the member on line 3"),
    (NETWORK + "    supervisor: s", 5, 'Put "- " before it'),
    (NETWORK + "start: editor", 5, "Members: writer, reviewer"),
    (NETWORK + "routes:\n  writer:\n    - reviwer", 7, 'Did you mean "reviewer"?'),
    (NETWORK + "    handoffs: [writter]", 5, 'Did you mean "writer"?'),
    (WORKFLOW + "  - agent: END", 5, "another name"),
    (WORKFLOW + "branches:\n  reviewer: [writer, end]", 6, 'Did you mean "END"?'),
    (WORKFLOW + "branches:\n  reviewer: []", 6, "give it [END]"),
    (WORKFLOW + "branches:\n  reviewer: {import: 'parts:pick'}", 6, 'branches to "nobody"'),
    (WORKFLOW + "answer: author", 5, "Members: writer, reviewer"),
    (WORKFLOW + "max_rounds: 0", 5, "greater than or equal to 1"),
]


@pytest.mark.parametrize(("text", "line", "fix"), MISTAKES)
def test_a_mistake_is_reported_with_file_line_and_fix(load, tmp_path, text, line, fix):
    with pytest.raises(UsageError) as raised:
        load(text, CODE)
    assert str(raised.value).startswith(f"{tmp_path / 'team.yaml'}, line {line}: ")
    assert fix in str(raised.value)


def test_several_mistakes_are_reported_together_in_order(load):
    with pytest.raises(UsageError, match=r"line 2: .*\n.*line 4: .*\n.*line 5: "):
        load("supervisor: s\nshare: all\nmembers:\n  - agnt: a\n  - {agent: b, tool: web}")


def test_code_that_fails_is_reported_with_both_lines(load):
    with pytest.raises(UsageError, match=r"team.yaml, line 2: .*parts.py, line 2: ZeroDivisionError"):
        load("agent: a\ntools: ['parts:tool']", "x = 1\ny = x / 0")


def test_a_missing_key_shows_only_when_a_run_starts(load):
    team = load("workflow: w\nstages:\n  - agent: a\n    model: deepseek:deepseek-flash")
    with pytest.raises(UsageError, match=r"team.yaml, line 4: .*Set DEEPSEEK_API_KEY"):
        team.run("Go.")


def test_a_folder_without_documents_shows_only_when_a_run_starts(load, tmp_path):
    (tmp_path / "empty").mkdir()
    team = load("agent: a\ntools:\n  - documents: empty")
    with pytest.raises(UsageError, match=r"team.yaml, line 3: .*empty"):
        team.run("Go.")


def test_an_error_cannot_drive_the_terminal(load):
    with pytest.raises(UsageError, match=r'"\\x1b\[2J" is not a key'):
        load('agent: a\n"\\e[2J": b')


@pytest.mark.parametrize("name", ["absent.yaml", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    with pytest.raises(UsageError, match="Cannot read the team file"):
        load_team(tmp_path / name)
