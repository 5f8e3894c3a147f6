import pytest
from rich.console import Console

from teamgraph.cli.rendering import Rendering
from teamgraph.documents.sources import Source, sources_section


def rendered(answer, sources=()):
    """Fed a character at a time, to a narrow terminal."""
    rendering = Rendering(Console(width=40, force_terminal=True))
    return [block for character in answer for block in rendering.feed(character)] + rendering.close(sources)


def shown(answer):
    return "\n\n".join(block.plain for block in rendered(answer))


def test_lines_break_between_words_and_escapes_are_gone():
    answer = "## Ports\n\n\\--with-pgport sets the **default** port for servers and clients.\nSee above."
    assert shown(answer) == "Ports\n\n--with-pgport sets the default port for\nservers and clients.\nSee above."


def test_a_block_is_shown_once_nothing_can_be_added_to_it():
    rendering = Rendering(Console(width=40))
    pieces = ["One", ".\n\n", "1. a\n\n", "1", "0\n", "```\nx\n\n", "y\n```\n", "End.\n"]
    finished = [[block.plain.split() for block in rendering.feed(piece)] for piece in pieces]
    assert finished == [[], [["One."]], [], [], [["1", "a"]], [["10"]], [], [["x", "y"]]]


@pytest.mark.parametrize(
    "answer",
    [
        "<div>List<int> <!-- a remark --></div>",
        "[bold]plain[/bold] :smile: ~~struck~~",
        "[1]: https://example.test/a",
        "[run](javascript:go)",
        '[label](https://example.test/ "a title")',
        "Call __init__ with 2*3*4.",
        "Run rm build/*/*.o now.",
        "COUNT(*) here, then COUNT(*) there.",
        r"Open C:\Users\me\.ssh\_keys, or match \d+\.\d+.",
        "+ added",
        '{"path": "C:\\\\new", "quote": "a \\"b\\" *c*"}',
        "3. three\n7. seven",
        "| a |\n|---|\n| one | spare |",
        f"| a | b |\n|---|---|\n| {'x' * 50} | {'y' * 50} |",
        f"{'> ' * 30}deep",
    ],
)
def test_what_rendering_would_lose_stays_as_it_was_written(answer):
    assert shown(answer) == answer


def test_a_long_line_of_code_is_all_there():
    code = "call(" + "argument_" * 20 + ")"
    assert "".join(shown(f"```python\n{code}\n```").split()) == code


def test_control_characters_are_spelled_out_however_they_are_written():
    assert all(shown(each).isprintable() for each in ("a\x1b[2J", "a&#x202e;&#27;b", "<https://a.test/%1B%E2%80%AE>"))


def test_a_source_is_a_hyperlink_and_a_models_link_shows_its_address():
    source = Source(1, "假 期.md", "line 3", "--with-pgport", "file:///%E5%81%87%20%E6%9C%9F.md")
    report = f"[safe](https://a.test/x) [1]\n\n[other.md]({source.url})\n\n"
    first, second, _, listed = rendered(report + sources_section([source], report, ()), [source])
    assert first.plain == "safe (https://a.test/x) [1]"
    assert source.url in second.plain
    assert listed.plain.split() == ["1", "假", "期.md,", "line", "3", "▌", "--with-pgport"]
    assert source.url in {span.style.link for span in listed.spans}
