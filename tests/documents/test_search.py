import json
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph.documents import Documents, Passage, cited_text, markers, terms
from teamgraph.errors import UsageError

HANDBOOK = Path(__file__).parents[2] / "examples" / "handbook"


@pytest.fixture
def handbook():
    return Documents(HANDBOOK)


@pytest.mark.parametrize(
    ("question", "path", "answer"),
    [
        ("How many days can I carry over?", "leave.md", "five unused days"),
        ("Which class are flights booked in?", "travel.md", "economy"),
        ("What is the hotel limit in Lisbon?", "allowances.csv", "Lisbon,120 euros"),
        ("I lost my laptop", "security.html", "within one hour"),
        ("working from home", "remote-work.txt", "three days a week"),
        ("试用期有多长？", "training.zh.md", "三个月"),
        ("試用期有多長？", "training.zh.md", "三个月"),
    ],
)
def test_the_best_passage_holds_the_answer(handbook, question, path, answer):
    best = handbook.search(question)[0]
    assert best.path == path
    assert answer in best.text


def test_simplified_question_finds_traditional_text(folder):
    documents = Documents(folder({"a.md": "這裡的發票要蓋章。", "b.md": "今天天氣很好。"}))
    assert [passage.text for passage in documents.search("发票")] == ["這裡的發票要蓋章。"]


def test_terms_are_stems_and_chinese_characters_and_pairs():
    assert terms("The CAFÉ's policies, running") == ["the", "cafe", "polici", "run"]
    assert terms("用Ｐython寫程式") == ["用", "python", "写", "程", "式", "写程", "程式"]


@pytest.mark.parametrize(
    "noise",
    ['"', "AND NOT (", "NEAR(x, 1) * ^", "heading:", "'; DROP TABLE files; --", "\0 \ud800 🙂"],
    ids=ascii,
)
def test_a_query_is_words_and_never_syntax(handbook, noise):
    assert "minibar" in handbook.search(f"{noise} minibar laundry")[0].text


def test_a_very_long_query_keeps_its_telling_words(handbook):
    query = " ".join(f"filler{n}" for n in range(500)) + " minibar"
    assert "minibar" in handbook.search(query)[0].text


@pytest.mark.parametrize("query", ["", "?!", "zeppelin", "What is a zeppelin?"])
def test_nothing_is_found_without_a_shared_word(handbook, query):
    assert handbook.search(query) == []


def test_k_limits_the_results(handbook):
    assert len(handbook.search("days", k=2)) == 2
    with pytest.raises(UsageError, match="at least 1"):
        handbook.search("days", k=0)


def test_rarity_ranks_absent_over_rare_over_common(handbook):
    rarity = handbook.rarity(["zeppelin", "minibar", "the"])
    assert rarity["zeppelin"] > rarity["minibar"] > rarity["the"] > 0


def test_passages_come_in_reading_order(handbook):
    headings = [passage.heading[-1] for passage in handbook.passages("leave.md")]
    assert headings[-3:] == ["Annual leave", "Sick leave", "Parental leave"]
    assert [passage.path for passage in handbook.passages(limit=2)] == ["allowances.csv", "leave.md"]
    assert handbook.passages("missing.md") == []


async def test_tool_gives_the_model_marked_text_and_the_code_passages(handbook):
    tool = handbook.as_tool(name="handbook", description="Search the handbook.")
    call = {"type": "tool_call", "id": "1", "name": "handbook", "args": {"query": "hotel laptop"}}
    found = handbook.search("hotel laptop")
    for message in tool.invoke(call), await tool.ainvoke(call):
        assert message.content == cited_text(found)
        assert markers(message.content) == [passage.marker() for passage in found]
        stored = json.loads(json.dumps(message.artifact))
        assert [Passage.from_dict(fields) for fields in stored["passages"]] == found
    assert tool.description.startswith("Search the handbook.")
    assert "marker" in tool.description
    assert tool.invoke({"query": "zeppelin"}).startswith("Nothing found")


def test_searching_loads_neither_langchain_nor_unneeded_readers():
    script = (
        "import sys; from teamgraph.documents import Documents; Documents(sys.argv[1]).search('leave');"
        "print([name for name in sys.modules if name.startswith(('lang', 'docx', 'pypdfium', 'docutils'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, HANDBOOK], text=True).strip() == "[]"
