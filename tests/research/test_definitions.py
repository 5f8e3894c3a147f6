import pytest

from teamgraph.research.definitions import defines, is_glossary_entry


@pytest.mark.parametrize(
    "sentence",
    [
        "A weir is a low dam.",
        "In rivers, weirs are\nlow dams.",
        "Such a dam is called a weir.",
        "It serves as a “weir”.",
    ],
)
def test_a_definition_is_recognised(sentence):
    assert defines(sentence, "a weir")


@pytest.mark.parametrize("sentence", ["The weir keeper is away.", "Weirs are inspected in May.", "Paint the weir."])
def test_a_mention_is_no_definition(sentence):
    assert not defines(sentence, "a weir")


def test_only_an_entry_of_a_glossary_counts_as_one():
    assert is_glossary_entry(("Glossary", "Weir"), "weirs")
    assert not is_glossary_entry(("Repairs", "Weir"), "weirs")
    assert not is_glossary_entry((), "weirs")
