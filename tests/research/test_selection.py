from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from teamgraph.documents import Documents
from teamgraph.research import research_team
from teamgraph.research.quoting import quoted
from teamgraph.research.selection import select

pytestmark = pytest.mark.real_model

HANDBOOK = Path(__file__).parents[2] / "examples" / "handbook"
FILLER = "The garden has roses along the wall and a bench beside the pond. " * 14
LONG_LOG = "".join(f"## Day {n}\n\nVisitors see how much the garden grows.\n\n" for n in range(1600))


@pytest.fixture(scope="module")
def handbook():
    return Documents(HANDBOOK)


@pytest.fixture
def report(tmp_path):
    def ask(question, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.md").write_text(text, encoding="utf-8")
        return quoted(select(Documents(tmp_path), question))

    return ask


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many vacation days do I get?", "25 days"),
        ("I lost my laptop. What do I do?", "help desk within one hour"),
        ("What is the remote work policy?", "three days a week"),
        ("試用期是多久？", "三个月"),
        ("密码至少要多长？", "14 characters"),
        ("What is the training budget?", "8000"),
    ],
)
def test_everyday_questions_are_answered_in_and_across_languages(handbook, question, answer):
    assert answer in quoted(select(handbook, question))


@pytest.mark.parametrize(
    "question",
    ["What is our overtime policy?", "What is the hotel limit in Tokyo?", "公司有食堂吗？", "What is it?", ""],
)
def test_nothing_is_selected_when_the_documents_do_not_say(handbook, question):
    assert select(handbook, question) == []


def test_a_section_number_is_not_taken_for_a_version(report):
    manual = "# 17.4. Pump features\n\nThese options turn on features, such as a quiet mode. See Section 17.2.\n"
    assert not report("What is new in Pump 17?", manual=manual, log=LONG_LOG)
    assert "quiet mode" in report("Which features does section 17.4 list?")


def test_an_identifier_that_the_documents_lack_is_not_answered_from_its_words(report):
    manual = "# Settings\n\nThe idle_timeout setting ends a session that sits idle in a transaction.\n"
    assert "ends a session" in report("What does the idle_timeout setting do?", manual=manual)
    assert not report("What does the transaction_timeout setting do?")


def test_many_copies_of_one_page_do_not_crowd_out_the_answer(tmp_path):
    for number in range(70):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "keys.md").write_text("# Spare key\n\nA spare key is a key.\n")
    (tmp_path / "desk.md").write_text(f"The spare key is kept at the front desk.\n\n{FILLER}")
    assert "front desk" in quoted(select(Documents(tmp_path), "Where is the spare key kept?"))


def test_an_overview_draws_on_every_subsection(handbook):
    headings = [excerpt.passage.heading[-1] for excerpt in select(handbook, "What are our leave policies?")]
    assert headings == ["Annual leave", "Sick leave", "Parental leave"]


def test_only_the_row_that_was_asked_for_is_quoted(handbook):
    assert [e.text for e in select(handbook, "What is the hotel limit in Lisbon?")] == ["Lisbon,120 euros,35 euros"]


def test_threads_select_what_one_thread_does(handbook):
    questions = [f"What is the meal allowance in {city}?" for city in ("Berlin", "London", "Shanghai", "Lisbon")]
    with ThreadPoolExecutor(4) as pool:
        rows = [excerpts[0].text for excerpts in pool.map(lambda question: select(handbook, question), questions)]
    assert [row.partition(",")[0] for row in rows] == ["Berlin", "London", "Shanghai", "Lisbon"]


def test_a_long_passage_is_cut_to_150_words_around_the_answer(report):
    text = report("When does the gate close?", park=f"{FILLER}The gate closes at dusk. {FILLER}")
    assert "The gate closes at dusk." in text
    assert len(text.split()) <= 150


def test_the_former_comes_with_what_it_refers_to(report):
    park = f"{FILLER[:300]}.\n\nThere are two ferries, Ada and Bea.\n\nThe former leaves the harbour at noon."
    assert "Ada and Bea" in report("What leaves the harbour at noon?", park=park)


def test_an_antecedent_is_fetched_from_the_passage_before(report):
    park = f"{FILLER}\n\nThere are two ferries, Ada and Bea.\n\nThe former leaves the harbour at noon, rain or shine."
    text = report("What leaves the harbour at noon?", park=park)
    assert text.index("Ada and Bea") < text.index("The former")


def test_a_sentence_that_announces_an_example_brings_it(report):
    guide = "Roses need sun.\n\nTo restart the pump, run:\n\n```\nctl stop\nctl go\n```\n\nPonds need shade."
    assert "run:\n\n```\nctl stop\nctl go\n```" in report("How do I restart the pump?", guide=guide)


def test_an_item_comes_with_the_words_that_lead_up_to_its_list(handbook):
    assert "does not pay for:" in quoted(select(handbook, "Are laundry charges covered?"))


def test_a_sentence_comes_with_the_start_of_its_paragraph(report):
    later = "".join(f"On day {n} the harbour is busy until well after noon. " for n in range(20))
    park = f"Ada and Bea were both built here many years ago. The older boat leaves the harbour at noon. {later}"
    assert "Ada and Bea" in report("Which boat leaves the harbour at noon?", park=park)


def test_a_sentence_that_goes_on_after_its_example_is_quoted_to_its_end(report):
    guide = "To restart the pump, the command\n\n```\nctl go\n```\n\nneeds the red key."
    assert "needs the red key." in report("How do I restart the pump?", guide=guide)


def test_a_copy_of_a_document_is_not_quoted_again(report):
    text = "The gate closes at dusk every day."
    assert report("When does the gate close?", park=text, copy=text).count("dusk") == 1


def test_an_example_printed_in_two_places_is_quoted_once(report):
    example = "```\nctl stop --wait\nctl go --pump main\n```"
    text = report(
        "How do I restart the pump?",
        guide=f"To restart the pump, run:\n\n{example}",
        faults=f"After a blockage, restart the pump from the console:\n\n{example}",
    )
    assert text.count("ctl stop") == 1


def test_a_passage_that_only_announces_gives_way_to_one_that_answers(report):
    text = report(
        "How do I restart the pump?",
        index="To restart the pump, do the following:",
        guide="Hold the red button for five seconds to restart the pump.",
    )
    assert "red button" in text
    assert "following:" not in text


def test_an_announced_table_comes_with_its_rows(report):
    guide = "The pump shows these warning lights:\n\n| Colour | Cause |\n|---|---|\n| Red | Dry |\n| Blue | Ice |\n"
    assert "| Red | Dry |\n| Blue | Ice |" in report("Does the pump show warning lights?", guide=guide)


def test_a_lead_in_is_kept_when_its_example_has_no_room(report):
    lead_in = f"To restart the pump, {'which feeds the pond beside the roses, ' * 9}run Repump:"
    text = report("How do I restart the pump?", guide=f"{lead_in}\n\n```\n" + "ctl step next\n" * 30 + "```")
    assert "run Repump:\n\n*A long example follows in the source.*" in text


def test_a_definition_comes_before_a_passing_mention(report):
    text = report(
        "What is a weir?",
        care="# Weir\n\nInspect the weir every spring, and clear the weir of branches.",
        rivers="# Rivers\n\nRivers rise in winter. A weir is a low dam that the water flows over.",
    )
    assert "a low dam" in text.split("\n\n")[1]


def test_a_method_is_found_under_its_class(report):
    manual = "# Pond\n\n## class Pump(rate)\n\nMoves water.\n\n### prime()\n\nFills the pipe before a start."
    notes = "# Notes\n\nOur script does what Pump.prime does, and Pump.prime does it faster."
    assert "Fills the pipe" in report("What does Pump.prime do?", manual=manual, notes=notes)


def test_a_short_sentence_is_no_repeat_of_a_longer_one_with_its_words(report):
    text = report(
        "How do I get the pump id?",
        group="Run gid to get the pump id of the pump group.",
        pump="Run pid to get the pump id.",
    )
    assert "Run pid" in text


def test_unpunctuated_text_is_clipped_around_the_answer(report):
    ramble = FILLER.replace(".", "").lower()
    text = report("When does the gate close?", talk=f"{ramble} the gate closes at dusk {ramble}")
    assert "the gate closes at dusk" in text
    assert text.startswith("… ")
    assert len(text.split()) <= 150


def test_a_folder_too_large_to_read_whole_is_searched(report):
    rooms = {f"room{n}": f"# Room {n}\n\nRoom {n} seats {n + 100} people." for n in range(60)}
    assert "137 people" in report("How many people does room 37 seat?", **rooms)
    assert report("How many people does room 73 seat?") == ""


def test_a_large_folder_is_searched_by_meaning_as_well_as_words(report):
    tools = "# Tools\n\n## gauge(tank)\n\nReturn the volume of water left in the tank, in litres."
    assert "in litres" in report("How can I see how much water remains in a tank?", log=LONG_LOG, tools=tools)
    assert report("How can I see how much a ticket costs?") == ""


def test_a_weak_match_in_a_large_folder_is_said_to_be_one(tmp_path):
    (tmp_path / "log.md").write_text(LONG_LOG)
    (tmp_path / "tanks.md").write_text("# Tanks\n\nEach water tank holds 900 litres.")
    team = research_team(tmp_path, "local:HuggingFaceTB/SmolLM2-135M-Instruct")
    assert team.run("How many litres does a water tank hold?").answer.startswith("**Tanks**")
    assert team.run("How do I fill a water tank?").answer.startswith("*No passage matches this well.")
