import pytest

from teamgraph.research.language import is_chinese, names


@pytest.mark.parametrize(
    "text", ["年假有几天？", "試用期是多久", "os.path.join 是什么？", "如何用 Python read CSV files？"]
)
def test_chinese_is_recognised_even_around_english_names(text):
    assert is_chinese(text)


@pytest.mark.parametrize("text", ["", "How long is leave?", "What is 学习假?", "Who runs the 上海 office?"])
def test_english_is_recognised_even_around_chinese_names(text):
    assert not is_chinese(text)


def test_a_number_is_a_name_but_the_digits_of_a_word_are_not():
    assert names("Was base64 in use in 1990?") == ["1990"]
