import random

import pytest
from markdown_it import MarkdownIt

from teamgraph.documents import Citations, Documents, Passage, Source

LEAVE = Passage("leave.md", "lines 5-8", "One. Two\nwraps.\n\nThree [9] is [1, 2] in [sha256].", url="file:///l.md")
TRAVEL = Passage("travel.pdf", "page 2", "Go by train.", url="file:///t.pdf#page=2")


def cite(*pieces, passages=(LEAVE, TRAVEL)):
    citations = Citations()
    citations.add(passages)
    return "".join(map(citations.feed, pieces)) + citations.close(), citations.sources


def with_ids(text):
    return text.replace("AAA", LEAVE.id).replace("BBB", TRAVEL.id).replace("UPPER", LEAVE.id.upper())


CHANGED = {
    "x [BBB], y [AAA] z [BBB].": "x [1], y [2] z [1].",
    "x [AAA, BBB; AAA] y [AAA][BBB]": "x [1][2] y [1][2]",
    "x【AAA】y［BBB］z（AAA，BBB）": "x[1]y[2]z[1][2]",
    "x [[AAA]] [^AAA] [ UPPER ] [source: AAA] (AAA) `[AAA]`": "x [1] [1] [1] [1] [1] `[1]`",
    "x [see [AAA]]": "x [see [1]]",
    "x [AAA](https://example.com)": "x [1] (https://example.com)",
    "x [z9z9z9]. y[z9z9z9.1-2]. z [abc123] [AAA, z9z9z9]": "x. y. z [1]",
    "x [3][4]. y.[9] z [2, 3] [AAA][7] 好【4】[5]。": "x. y. z [1] 好。",
    "```\nx [3]\n```\ny [3] `a` [3]": "```\nx [3]\n```\ny `a`",
    "x [AAA.": "x",
}
UNCHANGED = [
    "a[3] m[1][2] f(x)[1] d[idx123] `x [3]` y = [3]",
    "[3](https://example.com) [text][1] - [x] [sample] [2024] [0, 1] (see 3) [open",
    "It is [1, 2] in [sha256].",
    "- ```py\n  print( [3] )\n  ```",
]


@pytest.mark.parametrize(("text", "shown"), [*CHANGED.items(), *zip(UNCHANGED, UNCHANGED, strict=True)])
def test_what_the_user_sees(text, shown):
    assert cite(with_ids(text))[0].partition("\n\n## ")[0] == shown


def test_the_output_is_the_same_however_the_text_is_split():
    chance = random.Random(0)
    fragments = [*CHANGED, *UNCHANGED, *"[]()`~ \n【】3", "[" + "x" * 199]
    for _ in range(300):
        text = with_ids("".join(chance.choices(fragments, k=8)))
        cut = chance.randrange(len(text))
        assert cite(text) == cite(*text) == cite(text[:cut], text[cut:])


def test_text_flows_until_a_marker_may_have_begun():
    citations = Citations()
    citations.add([LEAVE])
    assert citations.feed(f"Some words [{LEAVE.id[:3]}") == "Some words"
    assert citations.feed(f"{LEAVE.id[3:]}]. More") == " [1]. More"


def test_without_passages_nothing_is_touched_or_held():
    citations = Citations()
    assert citations.feed("x [3] [z9z9z9] [") == "x [3] [z9z9z9] ["
    assert (citations.close(), citations.sources) == ("", [])


def test_sources_quote_the_cited_sentences_at_their_own_lines():
    report, sources = cite(f"A {LEAVE.marker(2)}, b {TRAVEL.marker(7, 9)}.")
    assert sources == [
        Source(1, "leave.md", "lines 5-6", "Two\nwraps.", "file:///l.md"),
        Source(2, "travel.pdf", "page 2", "Go by train.", "file:///t.pdf#page=2"),
    ]
    assert report == (
        "A [1], b [2].\n\n## Sources\n\n"
        "1. [leave.md, lines 5-6](file:///l.md)\n   > Two wraps.\n"
        "2. [travel.pdf, page 2](file:///t.pdf#page=2)\n   > Go by train.\n"
    )
    assert cite(LEAVE.marker(3))[1][0].location == "line 8"


@pytest.mark.parametrize(
    ("text", "heading"),
    [("员工有 25 天 leave", "来源"), ("員工可以請假", "來源"), ("The word 假 means leave", "Sources")],
)
def test_the_heading_is_in_the_language_of_the_report(text, heading):
    assert f"\n## {heading}\n" in cite(text + LEAVE.marker())[0]


@pytest.mark.parametrize("quote", ["# ![x](https://example.com) <b>*a*</b> _b_ &amp; `c` \\", "1. x", "- x"])
def test_paths_and_quotations_stay_text(quote):
    passage = Passage("a](b) *c*.md", "line 1", quote, url="https://example.com/a b)")
    tokens = MarkdownIt().parse(cite("```\n" + passage.marker(), passages=[passage])[0])
    label, quoted = [token.children for token in tokens if token.type == "inline"][-2:]
    assert [piece.content for piece in label] == ["", "a](b) *c*.md, line 1", ""]
    assert label[0].attrs == {"href": "https://example.com/a%20b%29"}
    assert [(piece.type, piece.content) for piece in quoted] == [("text", quote)]


def test_quoted_code_keeps_its_lines(folder):
    code = "```\nif otter:\n    swim()\n```"
    (passage,) = Documents(folder({"a.md": code})).search("otter")
    tokens = MarkdownIt().parse(cite(passage.marker(), passages=[passage])[0])
    assert [token.content for token in tokens if token.type == "fence"] == [code + "\n"]
