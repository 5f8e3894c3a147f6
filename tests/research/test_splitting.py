import pytest

from teamgraph.research.splitting import split
from teamgraph.testing import ScriptedModel, call

SEVERAL = {
    "Who books trips? When are claims paid?": ["Who books trips?", "When are claims paid?"],
    "How long is leave and who approves travel?": ["How long is leave?", "Who approves travel?"],
    "1. Who books trips?\n2. Who pays fines?": ["Who books trips?", "Who pays fines?"],
    "What is a deque? How do I rotate it?": ["What is a deque?", "How do I rotate a deque?"],
    "What is pickle, is it safe, and how do I use it?": [
        "What is pickle?",
        "Is pickle safe?",
        "How do I use pickle?",
    ],
    "Compare our leave and travel policies.": [
        "What are our leave policies?",
        "What are our travel policies?",
    ],
    "Compare the json and csv modules": ["What is the json module?", "What is the csv module?"],
    "什么是学习假？它有几天？": ["什么是学习假？", "学习假有几天？"],
    "比较一下培训预算和学习假。": ["培训预算是什么？", "学习假是什么？"],
    "培训预算和试用期分别是多少？": ["培训预算是多少？", "试用期是多少？"],
}
SINGLE = [
    "Who ruled England and France?",
    "What is the difference between a list and a tuple?",
    "How do I open a file and read it?",
    "When a laptop is stolen, what is the first step?",
    "I lost my laptop. What do I do?",
    "What is the hotel limit in Berlin? And in London?",
    'Who wrote "Where are you? Who am I?" in 1990?',
    "学习假有几天，怎么申请？",
    "请介绍中华人民共和国",
]


@pytest.mark.parametrize(("question", "parts"), SEVERAL.items())
async def test_code_splits_a_question_into_parts_that_stand_alone(question, parts):
    assert await split(question, ScriptedModel([])) == parts


@pytest.mark.parametrize("question", SINGLE)
async def test_a_question_of_one_part_stays_as_it_was_asked(question):
    assert await split(question, ScriptedModel([])) == [question]


async def test_questions_beyond_the_sixth_join_the_last_part():
    parts = await split(" ".join(f"Who owns room {number}?" for number in range(1, 9)), ScriptedModel([]))
    assert len(parts) == 6
    assert parts[-1] == "Who owns room 6? Who owns room 7? Who owns room 8?"


async def test_the_model_splits_an_overview_that_code_cannot():
    parts = ["What are decorators?", "What are generators?"]
    assert await split("Explain decorators and generators.", ScriptedModel([call("Parts", parts=parts)])) == parts


@pytest.mark.parametrize(
    "reply",
    [
        call("Parts", parts=["What are decorators?", "What is Kubernetes?"]),
        call("Parts", parts=["What are decorators?", "What are decorators and generators?"]),
        call("Parts", parts=[]),
        "Decorators wrap functions.",
    ],
)
async def test_a_split_that_changes_the_question_is_ignored(reply):
    question = "Explain decorators and generators."
    assert await split(question, ScriptedModel([reply])) == [question]
