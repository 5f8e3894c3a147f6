"""Where boxes and links go.

Rows run down a frame. A link between neighbouring rows crosses the gap between them. Any other leaves its box on
the right, and runs in a lane of its own at the frame's edge, so that no link passes behind a box.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from teamgraph.teams.drawing.diagram import Box, Link
from teamgraph.teams.drawing.lettering import Line, lettering

Point = tuple[float, float]

PADDING = 12
_TEXT_WIDTH = 210
_WIDEST_FAN = 820
_MARGIN, _ROW_GAP, _LIST_GAP, _COLUMN_GAP = 16, 44, 14, 24
_INDENT, _LANE, _PORT = 44, 14, 13


@dataclass(frozen=True)
class Wire:
    points: list[Point]
    kind: str
    both_ways: bool = False


@dataclass(eq=False)
class Frame:
    box: Box
    lines: list[Line]
    width: float
    height: float
    x: float = 0
    y: float = 0
    rows: list[list[Frame]] = field(default_factory=list)
    is_list: bool = False
    """Its members are too wide to fan out under the hub, so they hang from it one below another."""
    lanes: dict[Link, float] = field(default_factory=dict)
    """Each lane's distance from the right edge."""

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> float:
        return self.x + self.width / 2

    def walk(self) -> Iterator[Frame]:
        yield self
        for row in self.rows:
            for inner in row:
                yield from inner.walk()

    def move(self, x: float, y: float) -> None:
        for frame in self.walk():
            frame.x, frame.y = frame.x + x, frame.y + y


class Layout:
    def __init__(self, root: Box) -> None:
        self._in_lanes = {link for box in root.walk() for link in _lane_links(box)}
        self._ends = Counter(end for link in self._in_lanes for end in (link.source, link.target))
        self.root = self._measured(root)
        self._frames = {frame.box: frame for frame in self.root.walk()}
        self._homes = {each: (frame, row) for frame in self.root.walk() for row in frame.rows for each in row}
        self._ports = self._assigned_ports()
        self._detours: Counter[Frame] = Counter()
        self.wires = [wire for frame in self.root.walk() for wire in self._wires(frame)]

    def _measured(self, box: Box) -> Frame:
        frame = Frame(box, [], 0, 0, rows=[[self._measured(inner) for inner in row] for row in box.rows])
        if box.hub:
            members = [row[0] for row in frame.rows]
            frame.is_list = _width(members) > _WIDEST_FAN or any(self._ends[each.box] for each in members)
            frame.rows = [[self._measured(box.hub)], *(frame.rows if frame.is_list else [members])]
        content = max(map(_width, frame.rows), default=0) + _INDENT * frame.is_list
        frame.lines = lettering(box, max(_TEXT_WIDTH, min(content, 2.5 * _TEXT_WIDTH)))
        text_width = max(line.width for line in frame.lines)
        frame.height = sum(line.height for line in frame.lines) + (
            12 if box.kind in ("hub", "end") else 2 * PADDING - 4
        )
        frame.height = max(frame.height, _PORT * (self._ends[box] + 1))
        frame.width = max(text_width + 2 * PADDING, 56 if box.kind == "end" else 120)
        if frame.rows:
            self._arrange(frame, max(content, text_width))
        return frame

    def _arrange(self, frame: Frame, content: float) -> None:
        gap = _LIST_GAP if frame.is_list else _ROW_GAP
        y = frame.height
        for number, row in enumerate(frame.rows):
            x = _MARGIN + (_INDENT * bool(number) if frame.is_list else (content - _width(row)) / 2)
            height = max(inner.height for inner in row)
            for inner in row:
                inner.height = inner.height if inner.rows else _card_height(row)
                inner.move(x, y)
                x += inner.width + _COLUMN_GAP
            y += height + gap
        lanes = _lane_numbers(frame.box, self._in_lanes)
        total = max(lanes.values(), default=-1) + 1
        frame.lanes = {link: _LANE * (total - number) for link, number in lanes.items()}
        frame.width = content + 2 * _MARGIN + (_LANE * total + 8 if lanes else 0)
        frame.height = y - gap + _MARGIN + 8 * (len(frame.rows[-1]) > 1)

    def _assigned_ports(self) -> dict[tuple[Link, int], float]:
        """The height of each end of a lane link. Upward ones come first, inner before outer, so that few cross."""
        ends: dict[Frame, list[tuple[tuple[bool, float], Link, int]]] = {}
        for team in self.root.walk():
            for link, inset in team.lanes.items():
                pair = self._frames[link.source], self._frames[link.target]
                for end, frame in enumerate(pair):
                    downward, lane = pair[1 - end].y > frame.y, team.right - inset
                    ends.setdefault(frame, []).append(((downward, -lane if downward else lane), link, end))
        ports = {}
        for frame, found in ends.items():
            # On a team, links end beside its title, clear of those that come from its members.
            middle = frame.y + ((frame.rows[0][0].y - frame.y) if frame.rows else frame.height) / 2
            for number, (_, link, end) in enumerate(sorted(found, key=lambda each: each[0])):
                ports[link, end] = middle + _PORT * (number - (len(found) - 1) / 2)
        return ports

    def _wires(self, team: Frame) -> Iterator[Wire]:
        if team.box.hub:
            yield from _spokes(team)
        for link in team.box.links:
            if link in team.lanes:
                lane = team.right - team.lanes[link]
                leaving = self._to_lane(self._frames[link.source], self._ports[link, 0], team, lane)
                arriving = self._to_lane(self._frames[link.target], self._ports[link, 1], team, lane)
                points = [*leaving, *reversed(arriving)]
            else:
                source, target = self._frames[link.source], self._frames[link.target]
                points = _across(source, target) if source.y < target.y else _across(target, source)[::-1]
            yield Wire(points, link.kind, link.both_ways)

    def _to_lane(self, frame: Frame, y: float, team: Frame, lane: float) -> list[Point]:
        """Rightwards, out through every frame on the way, and under any row that it would have to cross."""
        points = [(frame.right, y)]
        while frame is not team:
            parent, row = self._homes[frame]
            if frame is not row[-1]:
                x = frame.right + 16 - 4 * (self._detours[frame] % 2)
                under = max(each.bottom for each in row) + 7 + 4 * (self._detours[parent] % 3)
                self._detours.update([frame, parent])
                points += [(x, y), (x, y := under)]
            frame = parent
        return [*points, (lane, y)]


def _width(row: list[Frame]) -> float:
    return sum(frame.width for frame in row) + _COLUMN_GAP * (len(row) - 1)


def _card_height(row: list[Frame]) -> float:
    return max(frame.height for frame in row if not frame.rows)


def _row_numbers(team: Box) -> dict[Box, int]:
    return {box: number for number, row in enumerate(team.rows) for inner in row for box in inner.walk()}


def _lane_links(team: Box) -> Iterator[Link]:
    rows = _row_numbers(team)
    for link in team.links:
        step = rows[link.target] - rows[link.source]
        if link.kind in ("handoff", "loop") or abs(step) != 1:
            yield link


def _lane_numbers(team: Box, in_lanes: set[Link]) -> dict[Link, int]:
    """Short links take the inner lanes, and links that pass no row in common share one."""
    rows = _row_numbers(team)
    spans = {link: sorted([rows[link.source], rows[link.target]]) for link in team.links if link in in_lanes}
    taken: set[tuple[int, int]] = set()
    numbers = {}
    for link, (first, last) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        passed = range(first, last + 1)
        numbers[link] = next(lane for lane in count() if all((lane, row) not in taken for row in passed))
        taken |= {(numbers[link], row) for row in passed}
    return numbers


def _across(upper: Frame, lower: Frame) -> list[Point]:
    if abs(upper.centre - lower.centre) < 1:
        return [(upper.centre, upper.bottom), (upper.centre, lower.y)]
    bend = lower.y - _ROW_GAP / 2
    return [(upper.centre, upper.bottom), (upper.centre, bend), (lower.centre, bend), (lower.centre, lower.y)]


def _spokes(team: Frame) -> Iterator[Wire]:
    hub, *members = (frame for row in team.rows for frame in row)
    for member in members:
        x, y = hub.x + _INDENT / 2, member.y + 26
        points = [(x, hub.bottom), (x, y), (member.x, y)] if team.is_list else _across(hub, member)
        yield Wire(points, "route", both_ways=True) if team.box.kind == "network" else Wire(points, "next")
