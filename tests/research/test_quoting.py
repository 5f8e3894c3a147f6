import pytest
from markdown_it import MarkdownIt

from teamgraph.documents import Documents
from teamgraph.research.quoting import quoted, without_repeats
from teamgraph.research.selection import Excerpt

RENDERER = MarkdownIt("commonmark").enable("table")


@pytest.fixture
def excerpt(tmp_path):
    """Writes a document, and gives some or all of the sentences of its passage on kettles."""

    def make(name, text, first=0, last=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        [passage] = Documents(tmp_path / name).search("kettle 水壶", 1)
        return Excerpt(passage, first, len(passage.sentences()) - 1 if last is None else last)

    return make


def test_an_excerpt_stands_under_its_headings_and_before_its_marker(excerpt):
    chosen = excerpt("a.md", "# Kitchen\n\n## 2.1. Care\n\nFirst. Descale the\nkettle. Rinse it. Last.", 1, 2)
    assert quoted([chosen]) == f"**Kitchen › Care**\n\nDescale the kettle. Rinse it. [{chosen.passage.id}.2-3]"


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.rst"])
def test_a_document_cannot_put_links_images_or_html_into_a_report(excerpt, name):
    text = "The kettle ![logo](logo.png) has a [manual](manual.html) and <script>boil()</script>."
    page = RENDERER.render(quoted([excerpt(name, text)]))
    assert "&lt;script&gt;boil()" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<script"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Call `kettle.boil()` *only* [once](rules.md)."),
        ("a.rst", "Call :func:`~kettle.boil()` *only* :ref:`once <rules>`."),
    ],
)
def test_markup_becomes_its_words_and_code_stays_code(excerpt, name, text):
    assert quoted([excerpt(name, text)]).startswith("Call `kettle.boil()` only once. [")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Boil it:\n\n~~~\nif kettle:\n    say('```')\n~~~\n"),
        ("a.rst", "Boil it::\n\n   if kettle:\n       say('```')\n"),
        ("a.html", "<p>Boil it:</p><pre>if kettle:\n    say('```')</pre>"),
    ],
)
def test_an_example_is_fenced_whole_with_its_indentation(excerpt, name, text):
    chosen = excerpt(name, text)
    tokens = RENDERER.parse(quoted([chosen]))
    assert [token.content for token in tokens if token.type == "fence"] == ["if kettle:\n    say('```')\n"]
    assert [token.content for token in tokens if token.type == "inline"] == ["Boil it:", chosen.marker]


def test_an_example_too_long_to_quote_is_left_out_and_not_cut(excerpt):
    report = quoted([excerpt("a.md", "Boil the kettle:\n\n```\n" + "heat = heat + 1\n" * 40 + "```\n")])
    assert "heat" not in report
    assert "A long example follows in the source." in report


@pytest.mark.parametrize(
    ("name", "text", "row"),
    [
        ("a.csv", 'Item,Price\nPot,9\nKettle,"1,50"\n', 2),
        ("a.csv", "Item;Price\nPot;9\nKettle;1,50\n", 2),
        ("a.csv", 'Item,Price,\nPot,9,\nKettle,"1,50",\n', 2),
        ("a.md", "| Item | Price |\n|---|---|\n| Pot | 9 |\n| Kettle | 1,50 |\n", 2),
        ("a.html", "<table><tr><th>Item<th>Price<tr><td>Pot<td>9<tr><td>Kettle<td>1,50</table>", 2),
    ],
)
def test_a_row_comes_with_the_names_of_its_columns(excerpt, name, text, row):
    report = quoted([excerpt(name, text, row, row)])
    assert report.startswith("| Item | Price |\n|---|---|\n| Kettle | 1,50 |\n\n[")


def test_wrapped_chinese_gains_no_spaces(excerpt):
    assert quoted([excerpt("a.txt", "水壶每月\n除垢一次。")]).startswith("水壶每月除垢一次。 [")


CARE = "# Care\n\nFill the kettle. Boil the water. Pour the tea.\n\n```\nboil()\n\npour()\n```\n"


def test_a_part_that_only_repeats_becomes_a_pointer(excerpt):
    whole, start = excerpt("a.md", CARE), excerpt("a.md", CARE, 1, 3)
    assert without_repeats([quoted([whole]), quoted([start])]) == [quoted([whole]), f"See above. {whole.marker}"]


def test_a_part_keeps_the_sentences_that_are_new(excerpt):
    _, second = without_repeats([quoted([excerpt("a.md", CARE, 0, 1)]), quoted([excerpt("a.md", CARE, 1, 3)])])
    assert "Boil the water" not in second
    assert "Pour the tea.\n\n```\nboil()\n\npour()\n```" in second


def test_a_repeated_row_goes_and_the_header_stays(excerpt):
    table = "Item,Price\nPot,9\nKettle,20\n"
    _, second = without_repeats([quoted([excerpt("a.csv", table, 2, 2)]), quoted([excerpt("a.csv", table, 1, 2)])])
    assert "| Item | Price |\n|---|---|\n| Pot | 9 |\n\n[" in second


def test_parts_with_nothing_in_common_are_untouched(excerpt):
    missing = "Not found in the documents."
    sections = [quoted([excerpt("a.md", CARE, 0, 0)]), missing, quoted([excerpt("a.md", CARE, 2, 3)]), missing]
    assert without_repeats(sections) == sections


def test_the_pointer_is_in_the_language_of_the_part(excerpt):
    section = quoted([excerpt("a.txt", "水壶每月除垢一次。用后请倒空。")])
    assert without_repeats([section, section])[1].startswith("见上文。")
