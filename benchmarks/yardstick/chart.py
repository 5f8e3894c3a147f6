"""Wall time on four topics as a bar chart, in SVG and in text."""

from html import escape

from benchmarks.yardstick.contenders import BY_HAND, EVERYONE, STORED, STREAMED, TEAMGRAPH, Contender
from benchmarks.yardstick.speed import Speeds, Trial

TITLE = "Seconds to deliver a report on 4 topics, with a simulated model"
WIDTH, LEFT, LONGEST, ROW = 760, 230, 480, 20

Panels = dict[str, list[tuple[Contender, float]]]


def panels(speeds: Speeds) -> tuple[Panels, float]:
    """The bars under each heading, shortest first, and the longest of all."""
    bars = {
        heading: sorted(
            (
                (each, speeds[Trial(each, 4, form)].seconds)
                for each in EVERYONE
                if form in each.forms and each not in (STORED, STREAMED)
            ),
            key=lambda bar: bar[1],
        )
        for heading, form in (("One writer", "whole"), ("In sections", "sections"))
    }
    return bars, max(each[-1][1] for each in bars.values())


def as_text(speeds: Speeds) -> str:
    (bars, longest), lines = panels(speeds), [TITLE]
    for heading, rows in bars.items():
        lines += ["", heading]
        lines += (f"{each.label:>28} {'█' * round(44 * took / longest)} {took:.1f}" for each, took in rows)
    return "\n".join(lines)


def colour(contender: Contender) -> str:
    return {TEAMGRAPH: "#2563eb", BY_HAND: "#0d9488"}.get(contender, "#64748b" if contender.setup else "#cbd5e1")


def as_svg(speeds: Speeds) -> str:
    def text(x: float, y: int, words: str, *, bold: bool = False, more: str = "") -> str:
        weight = ' font-weight="bold"' * bold
        return f'<text x="{x:.0f}" y="{y}"{weight}{more}>{escape(words)}</text>'

    (bars, longest), y = panels(speeds), 28
    shapes = [text(16, y, TITLE, bold=True, more=' font-size="15"')]
    for heading, rows in bars.items():
        y += ROW + 12
        shapes.append(text(LEFT, y, heading, bold=True))
        for each, took in rows:
            y, length, ours = y + ROW, LONGEST * took / longest, each == TEAMGRAPH
            shapes += [
                text(LEFT - 8, y, each.label, bold=ours, more=' text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y - 12}" width="{length:.0f}" height="15" rx="2" fill="{colour(each)}"/>',
                text(LEFT + length + 6, y, f"{took:.1f}", bold=ours),
            ]
    size = f'width="{WIDTH}" height="{y + ROW}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#0f172a">'
    return "\n".join([opening, f"<title>{TITLE}</title>", f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
