"""Case files, as people save them."""

import json

import pytest

from teamgraph import UsageError
from teamgraph.insight.evaluation import load_cases

TASKS = ["Où est le colis numéro 7, s'il vous plaît ?", "Combien coûte la facture de février ?"]
SHEET = f'task,route,answer\n"{TASKS[0]}",shipping,007\n{TASKS[1]},billing,1.10\n'
ROWS = [
    {"task": TASKS[0], "route": "shipping", "answer": "007"},
    {"task": TASKS[1], "route": "billing", "answer": "1.10"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
YAML = "".join(f"- task: {row['task']}\n  route: {row['route']}\n  answer: {row['answer']}\n" for row in ROWS)
SEMICOLONS = f"task;route;answer\n{TASKS[0]};shipping;007\n{TASKS[1]};billing;1.10\n"


@pytest.fixture
def load(tmp_path):
    def load(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_cases(tmp_path / name)

    return load


def assert_as_written(cases):
    assert [(case.task, case.members, case.phrases) for case in cases] == [
        (row["task"], [row["route"]], [row["answer"]]) for row in ROWS
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "text"), [("a.csv", SHEET), ("a.jsonl", LINES), ("a.yaml", YAML)])
def test_every_format_reads_alike_in_any_encoding(load, name, text, encoding):
    assert_as_written(load(name, text.replace("\n", "\r\n"), encoding))


FORMS = {
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "excel.CSV": f"sep=;\n{SEMICOLONS}",
    "title.csv": f'Question,,\n"Our cases, of March\n\n{SHEET}',
    "headings.csv": SHEET.replace("task,route,answer", " Question ,ROUTE,Expected_Answer"),
    "gaps.csv": SHEET.replace("\n", ",,\n,,\n\n"),
    "margin.csv": "".join(f",{line}\n" for line in SHEET.splitlines()),
    "index.csv": "".join(f"{number or ''},{line}\n" for number, line in enumerate(SHEET.splitlines())),
    "repeated-header.csv": f"{SHEET}task,route,answer\n",
    "trailing.csv": SHEET.replace("\n", ",\n").replace(",\n", "\n", 1),
    "fenced.csv": f"```csv\n{SHEET}```\n",
    "fenced.jsonl": f"```json\n# Our cases\n{LINES}```",
    "list.json": json.dumps(ROWS, indent=2),
    "keyed.json": json.dumps({"cases": ROWS}, indent=2),
    "gaps.jsonl": LINES.replace("\n", "\n\n").replace('"1.10"', "1.10"),
    "keyed.yml": f"cases:\n{YAML}",
}


@pytest.mark.parametrize("name", FORMS)
def test_other_ways_to_save_the_same_cases(load, name):
    assert_as_written(load(name, FORMS[name]))


def test_a_cell_holds_lines_lists_and_state(load):
    text = 'task,route,tools,answer,state\n"a\nb",x > y + z,"t, u","[""1,5"", ""b""]","{""n"": 2}"\nc,,,[1],\n'
    first, second = load("a.csv", text)
    assert (first.task, first.stages, first.tool_names) == ("a\nb", [["x"], ["y", "z"]], ["t", "u"])
    assert (first.phrases, first.state, second.phrases) == (["1,5", "b"], {"n": 2}, ["[1]"])
    assert second.where.endswith("line 4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "- {task: 12, answer: no, state: {n: 2.5, ok: true, code: 007}, limit: 0.5}"),
        ("a.jsonl", '{"task": 12, "answer": "no", "state": {"n": 2.5, "ok": true, "code": "007"}, "limit": 0.5}'),
    ],
)
def test_answers_stay_text_while_state_and_other_keys_keep_their_types(load, name, text):
    (case,) = load(name, text)
    assert (case.task, case.phrases, case.extra) == ("12", ["no"], {"limit": 0.5})
    assert case.state == {"n": 2.5, "ok": True, "code": "007"}


def test_a_check_is_found_beside_the_case_file(load, tmp_path):
    (tmp_path / "judges.py").write_text("def short(result):\n    return len(result.answer) < 5\n")
    assert load("a.csv", "task,check\nGo.,judges.py:short\n")[0].check.__name__ == "short"


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("a.csv", "Cases\n\ntask,answer\nHello, you,hi\n", 4, "more cells than the header"),
        ("a.csv", "task,answer,notes\na,b,\nHello, you,hi,\n", 3, "more cells than the header"),
        ("a.csv", "task,answer,,\nHello, you,hi\n", 2, "no heading"),
        ("a.csv", 'task,answer\na,b\n"open,c\nd,e\n', 3, "double quotes"),
        ("a.csv", "\ntask,route,anwser\na,b,c\n", 2, 'Did you mean "answer"?'),
        ("a.csv", "task,answer,Expected\na,b,c\n", 1, "both give the answer"),
        ("a.csv", "task,answer,answer\na,b,c\n", 1, "both give the answer"),
        ("a.csv", "Hello,hi\n", 1, '"task" heading'),
        ("a.csv", "task,answer\n,hi\n", 2, 'no "task"'),
        ("a.csv", "task,answer\n", 1, "no cases"),
        ("a.csv", "task,matches\na,(\n", 2, "regular expression"),
        ("a.csv", "task,state\na,{oops\n", 2, "mapping"),
        ("a.csv", "task,check\na,missing.py:f\n", 2, "no file"),
        ("a.csv", "task,answer\na,\"['x', 'y']\"\n", 2, "JSON list"),
        ("a.jsonl", '{"task": "a"}\n\n{"task": "b"\n{"task": "c"}\n', 3, "not valid JSON"),
        ("a.jsonl", '{"task": "a", "answer": "b", "answer": "c"}', 1, '"answer" is set twice'),
        ("a.jsonl", '{"task": "a", "answer": true}', 1, "quotes"),
        ("a.json", '[\n{"task": "a"},\n"b"\n]', 3, "mapping"),
        ("a.yaml", "- task: a\n- task: b: c\n", 2, "not valid YAML"),
        ("a.yaml", "- task: a\n- task: b\n  answer: {x: y}\n", 2, "list of texts"),
        ("a.yaml", "task: a\n", 1, "list of cases"),
        ("a.yaml", "", 1, "no cases"),
        ("a.yaml", "- task: a\n---\n- task: b\n", 2, "one list of cases"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line_and_cause(load, name, text, line, words):
    with pytest.raises(UsageError, match=f"{name}, line {line}: ") as refused:
        load(name, text)
    assert words in str(refused.value)


def test_a_missing_file_and_a_workbook_say_what_to_do(tmp_path):
    for name, words in [("a.csv", "case file"), ("a.yaml", "case file"), ("a.xlsx", "Save them as .csv")]:
        with pytest.raises(UsageError, match=words):
            load_cases(tmp_path / name)
