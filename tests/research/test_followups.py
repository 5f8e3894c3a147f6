import pytest

from teamgraph.research.splitting import split
from teamgraph.testing import ScriptedModel

LONDON = "What is the hotel limit in London?"


@pytest.mark.parametrize(
    ("turns", "parts"),
    [
        (["What is work_mem?", "What is its default?"], ["What is work_mem's default?"]),
        (["What is a sequence?", "Is it safe?", "And how do I reset it?"], ["How do I reset a sequence?"]),
        (["What is a view?", "Explain triggers.", "Can I disable them?"], ["Can I disable triggers?"]),
        (["What is a view? What is a rule?", "How do I drop it?"], ["How do I drop a rule?"]),
        (
            ["What is a view?", "How do I drop it? Who may book flights?"],
            ["How do I drop a view?", "Who may book flights?"],
        ),
        (["What is a view?", "Is it fast, and how do I drop it?"], ["Is a view fast?", "How do I drop a view?"]),
        (["How do I round a number up?", "How do I round it down?"], ["How do I round a number down?"]),
        (["How do I see which fonts exist?", "Can I add one?"], ["How do I see which fonts exist? Can I add one?"]),
        (["How do I apply for leave?", "And for interns?"], ["How do I apply for leave for interns?"]),
        ([LONDON, "In Lisbon?"], ["What is the hotel limit in Lisbon?"]),
        ([LONDON, "And in Lisbon?"], ["What is the hotel limit in Lisbon?"]),
        ([LONDON, "And in Lisbon?", "What about New York?"], ["What is the hotel limit in New York?"]),
        (
            ["How much leave do I get?", "What about for part-time staff?"],
            ["How much leave do I get for part-time staff?"],
        ),
        (["How much leave do I get?", "And parental leave?"], ["What is parental leave?"]),
        (["Can I fly business class?", "Who approves it?"], ["Can I fly business class? Who approves it?"]),
        (["Can I fly business class?", "When?"], ["Can I fly business class? When?"]),
        (["什么是试用期？", "它有多久？"], ["试用期有多久？"]),
        (["年假有几天？", "那病假呢？"], ["病假是什么？"]),
        (["培训预算是多少？", "怎么申请？"], ["培训预算是多少？ 怎么申请？"]),
    ],
)
async def test_a_follow_up_takes_its_subject_from_earlier_turns(turns, parts):
    assert await split(turns[-1], ScriptedModel([]), turns[:-1]) == parts


@pytest.mark.parametrize(
    "question",
    [
        "How long does it take to get a laptop?",
        "Is it possible to work abroad?",
        "When did Tesla sell his patents?",
        "Can I use pickle if it is old?",
        "How do I open a file and read it?",
        "Do managers approve their own expenses?",
        "And how do I book a flight?",
        "In which month are bonuses paid?",
        "How do I contact IT?",
        "On call policy?",
        "What does `with` do?",
        "Thanks!",
        "公司有食堂吗？",
        "员工离职后他的年假怎么算？",
    ],
)
async def test_a_new_question_owes_nothing_to_earlier_turns(question):
    assert await split(question, ScriptedModel([]), [LONDON, "什么是试用期？", "What is a view?"]) == [question]
