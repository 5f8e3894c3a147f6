import pytest

from teamgraph.models.reranker import ENGLISH, ENGLISH_EMBEDDER, MULTILINGUAL

pytestmark = pytest.mark.real_model


@pytest.mark.parametrize(
    ("reranker", "question", "answer", "near_miss"),
    [
        (ENGLISH, "When does the park close?", "The park closes at nine.", "The park has a pond."),
        (MULTILINGUAL, "公园几点关门？", "公园晚上九点关门。", "公园里有一个池塘。"),
    ],
)
def test_an_answer_scores_well_above_a_text_on_the_same_topic(reranker, question, answer, near_miss):
    assert reranker.score(question, answer) > 3
    assert reranker.score(question, near_miss) < 0


def test_a_text_longer_than_the_model_can_read_is_judged_by_its_start():
    question, answer, filler = "When does the park close?", "The park closes at nine. ", "Roses grow. " * 2000
    assert ENGLISH.score(question, answer + filler) > ENGLISH.score(question, filler + answer) + 5


def test_the_same_subject_in_other_words_is_more_alike_than_the_same_words():
    question = "How do I stop the program?"
    reworded = ENGLISH_EMBEDDER.likeness(question, "Terminate the running application.")
    assert reworded > ENGLISH_EMBEDDER.likeness(question, "The concert program lists each bus stop.") + 0.1
