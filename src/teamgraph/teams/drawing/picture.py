"""A team as one self-contained SVG picture, in the reader's light or dark colours."""

import json
import math
from collections.abc import Iterator
from html import escape

from teamgraph.members.member import Member
from teamgraph.teams.drawing.diagram import diagram
from teamgraph.teams.drawing.layout import PADDING, Frame, Layout, Point, Wire
from teamgraph.teams.drawing.lettering import FONT_SIZES, Line

_BORDER, _LEGEND_HEIGHT, _ARROW, _CORNER = 12, 26, 8, 7
_FONTS = "system-ui, 'Segoe UI', 'DejaVu Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
_DASHES = {"branch": "5 4", "loop": "5 4", "handoff": "2 4"}
_LEGEND = {"route": "may hand over", "branch": "branch", "loop": "loop", "handoff": "handoff"}
# Light, then dark.
_COLOURS = {
    "page": ("#ffffff", "#0d1117"),
    "team": ("#64748b", "#8b9bb4"),
    "edge": ("#b6c0cc", "#3d4856"),
    "name": ("#1f2328", "#f0f3f6"),
    "about": ("#3d4650", "#c4ccd6"),
    "note": ("#59636e", "#9ba6b2"),
    "next": ("#59636e", "#9ba6b2"),
    "route": ("#0969da", "#58a6ff"),
    "branch": ("#9a6700", "#e3b341"),
    "loop": ("#8250df", "#c297ff"),
    "handoff": ("#cf222e", "#ff8078"),
    "agent": ("#0969da", "#58a6ff"),
    "code": ("#1a7f37", "#56d364"),
}


def svg(member: Member) -> str:
    layout = Layout(diagram(member))
    legend, legend_width = _legend({wire.kind for wire in layout.wires}, layout.root.height + _LEGEND_HEIGHT - 8)
    width = math.ceil(max(layout.root.width, legend_width) + 2 * _BORDER)
    height = math.ceil(layout.root.height + 2 * _BORDER + _LEGEND_HEIGHT * bool(legend))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="teamgraph" role="img" width="{width}" height="{height}" '
        f'viewBox="{-_BORDER} {-_BORDER} {width} {height}" font-family="{_FONTS}">',
        f"<title>{escape(layout.root.box.name)}</title>",
        f"<style>{_style(0)}\n@media (prefers-color-scheme: dark) {{{_style(1)}}}</style>",
        # Its own background keeps it readable where a notebook's theme is not the system's.
        f'<rect class="tg-page" x="{-_BORDER}" y="{-_BORDER}" width="{width}" height="{height}" rx="12"/>',
        *(part for frame, path in _with_paths(layout.root) for part in _framed(frame, path)),
        *(part for wire in layout.wires for part in _wired(wire)),
        *legend,
        "</svg>",
    ]
    return "\n".join(parts)


def _style(scheme: int) -> str:
    """In a notebook these rules apply to the whole page, hence the prefix."""
    rules = (
        f".tg-{name}{{fill:{pair[scheme]}}} .tg-{name}-line{{stroke:{pair[scheme]}}}" for name, pair in _COLOURS.items()
    )
    return " ".join(rules)


def _with_paths(frame: Frame, around: tuple[str, ...] = ()) -> Iterator[tuple[Frame, tuple[str, ...]]]:
    path = (*around, frame.box.name)
    yield frame, path
    for row in frame.rows:
        for inner in row:
            yield from _with_paths(inner, path)


def _framed(frame: Frame, path: tuple[str, ...]) -> Iterator[str]:
    kind = frame.box.kind
    is_pill = kind in ("hub", "end")
    accent = "agent" if kind == "agent" else "code" if kind in ("function", "graph") else "team"
    look = f'class="tg-page tg-{"edge" if is_pill else accent}-line" rx="{12 if is_pill else 8}"'
    if frame.rows:
        look = f'class="tg-{accent} tg-{"agent" if kind == "agent" else "edge"}-line" fill-opacity="0.07" rx="10"'
    if not is_pill:
        # As in events, so that a page can light the members at work.
        look += f' data-path="{escape(json.dumps(path))}"'
    yield f'<rect {look} x="{frame.x:.1f}" y="{frame.y:.1f}" width="{frame.width:.1f}" height="{frame.height:.1f}"/>'
    if is_pill:
        yield _written(frame.lines[0], frame.centre, frame.y + frame.height / 2 + 4, "note", ' text-anchor="middle"')
        return
    y = frame.y + PADDING - 6
    for line in frame.lines:
        y += line.height
        yield _written(line, frame.x + PADDING, y, accent if line.style == "kind" else line.style)


def _written(line: Line, x: float, y: float, colour: str, more: str = "") -> str:
    more += ' font-weight="600"' if line.style == "name" else ""
    size = FONT_SIZES[line.style]
    return f'<text class="tg-{colour}" x="{x:.1f}" y="{y:.1f}" font-size="{size}"{more}>{escape(line.text)}</text>'


def _wired(wire: Wire) -> Iterator[str]:
    points = wire.points
    steps = [f"M{_at(points[0])}"]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(_CORNER, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
        steps.append(f"L{_at(_toward(corner, before, radius))} Q{_at(corner)} {_at(_toward(corner, after, radius))}")
    steps.append(f"L{_at(_toward(points[-1], points[-2], 2))}")
    dashes = f' stroke-dasharray="{_DASHES[wire.kind]}"' if wire.kind in _DASHES else ""
    yield f'<path class="tg-{wire.kind}-line" fill="none" stroke-width="1.5"{dashes} d="{" ".join(steps)}"/>'
    # Markers would need ids, and those collide between the pictures of one notebook.
    for tip, tail in [(points[-1], points[-2]), (points[0], points[1])][: 1 + wire.both_ways]:
        x, y = _toward(tip, tail, _ARROW)
        across, down = (y - tip[1]) / 2, (tip[0] - x) / 2
        corners = [tip, (x + across, y + down), (x - across, y - down)]
        yield f'<polygon class="tg-{wire.kind}" points="{" ".join(map(_at, corners))}"/>'


def _legend(kinds: set[str], y: float) -> tuple[list[str], float]:
    parts: list[str] = []
    x = 4.0
    for kind, words in _LEGEND.items():
        if kind in kinds:
            line = Line(words, "note")
            parts += [*_wired(Wire([(x, y), (x + 30, y)], kind)), _written(line, x + 36, y + 4, "note")]
            x += line.width + 52
    return parts, x


def _toward(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _at(point: Point) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"
