import pytest

from teamgraph.documents import Passage, markers


@pytest.mark.parametrize(
    "sentences",
    [
        ["It costs 3.50 euros.", " Dr. Who and J. Doe agree, e.g. Mondays!", ' "Really?"', " Yes."],
        ["It was wrapped\nin the year\n1999.", " Call os.path.join next."],
        ["他说：“可以。”", "真的吗？", "是的！"],
        ["Bring:", "\n- a pen. A red one,\n  please", "\n1. Paper. Lots.", "\nThat is all."],
        ["| a. B | c |", "\n| d | e |"],
        ["Run it:", "\n```\nx = 1. Y\n\nz\n```", "\nThen:", "\n\n>>> f(). G\n2"],
    ],
)
def test_sentences(sentences):
    passage = Passage("a.md", "line 1", "".join(sentences))
    assert [passage.text[start:end] for start, end in passage.sentences()] == [s.strip() for s in sentences]


def test_markers_are_found_again_however_they_were_copied():
    passage = Passage("a.md", "line 1", "One. Two.")
    text = f"A {passage.marker()}, [sample] b【{passage.id.upper()}.1–2; {passage.id}.2】 [3]"
    assert markers(text) == [passage.marker(), passage.marker(1, 2), passage.marker(2)]
