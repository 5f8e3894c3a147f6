import re
from itertools import combinations
from typing import Literal
from xml.etree import ElementTree

import pytest

from teamgraph import Agent, Network, Supervisor, Workflow
from teamgraph.teams.drawing import mermaid, svg, text

SVG = "{http://www.w3.org/2000/svg}"


def agents(names):
    return [Agent(name) for name in names]


def pay(amount: int): ...


def company():
    refunds = Workflow(
        [[Agent("clerk", handoffs=["lawyer"]), Agent("auditor")], Agent("payer", tools=[pay], approve=[pay])],
        name="refunds",
    )
    triage = Agent("triage", "Reads requests.", tools=[Agent("翻译").as_tool()], model="openai:gpt-4o")
    members = [triage, Supervisor([refunds], name="support"), Agent("lawyer")]
    return Network(members, name="company", routes={"lawyer": ["triage"]})


def arrows(team):
    """Mermaid's links, with each id replaced by its box's name."""
    chart = mermaid(team)
    names = dict(re.findall(r'(n\d+)[(\[{]+"(\w+)', chart))
    links = re.findall(r"^ *(n\d+) (\S+) (n\d+)$", chart, re.MULTILINE)
    return {f"{names[source]} {arrow} {names[target]}" for source, arrow, target in links}


def test_the_terminal_shows_who_is_in_which_team_and_where_control_can_go():
    assert text(company()).splitlines() == [
        "company (network)",
        "├── triage (agent): Reads requests.",
        "│   │ starts",
        "│   │ may hand over to → support, lawyer",
        "│   │ calls as tools",
        "│   └── 翻译 (agent)",
        "├── support (supervisor)",
        "│   │ may hand over to → triage, lawyer",
        "│   │ plans and delegates",
        "│   └── refunds (workflow)",
        "│       ├── in parallel",
        "│       │   ├── clerk (agent)",
        "│       │   │     may hand off to → lawyer",
        "│       │   │     then → payer",
        "│       │   └── auditor (agent)",
        "│       │         then → payer",
        "│       └── payer (agent)",
        "│             tools: pay",
        "│             needs approval: pay",
        "└── lawyer (agent)",
        "      may hand over to → triage",
    ]


def test_mermaid_links_members_across_nested_teams():
    assert arrows(company()) == {
        "triage <--> support",
        "triage <--> lawyer",
        "support --> lawyer",
        "calls --> 翻译",
        "plans --> refunds",
        "clerk --> payer",
        "auditor --> payer",
        "clerk ==>|handoff| lawyer",
    }


def test_branches_and_loops_replace_the_plain_order():
    team = Workflow(agents("ABCD"), branches={"B": ["C", "D"], "D": ["END", "A"]})
    assert arrows(team) == {"A --> B", "B -.-> C", "B -.-> D", "C --> D", "D -.-> END", "D -.->|loop| A"}


def test_a_branch_function_is_drawn_from_its_return_annotation():
    def declared(result) -> Literal["C"] | None: ...

    def undeclared(result): ...

    assert arrows(Workflow(agents("ABC"), branches={"A": declared})) == {"A -.-> B", "A -.-> C", "B --> C"}
    assert "undeclared() may choose any member next" in text(Workflow(agents("ABC"), branches={"A": undeclared}))


def test_open_routes_in_a_large_network_are_not_drawn_one_by_one():
    assert arrows(Network(agents("ABCDEF"))) == {f"any <--> {name}" for name in "ABCDEF"}
    restricted = Network(agents("ABCDEF"), routes={"A": ["B"]})
    assert arrows(restricted) == {"A --> B"}
    assert text(restricted).count("may hand over to anyone") == 5


MARKUP = ['"]; n1 --> n2', "<script>x</script>", "a & b #35; `c`", "**bold** $$x$$", "%%{init: {}}%%", "end", "[red]x"]


@pytest.mark.parametrize("given", MARKUP)
def test_markup_in_names_and_descriptions_stays_text(given):
    team = Workflow([Agent(given, given), Agent("plain")], name=given)
    assert text(team).count(given) == 3

    picture = ElementTree.fromstring(svg(team))
    assert {each.tag.removeprefix(SVG) for each in picture} == {"title", "style", "rect", "text", "path", "polygon"}
    assert [each.text for each in picture.iter(f"{SVG}text")].count(given) == 3

    labels = [line for label in re.findall(r'"(.*)"', mermaid(team)) for line in label.split("<br>")]
    assert not re.search(r'["<>&`*$%#;\[\]{}]', re.sub(r"#\d+;", "", "".join(labels)))
    shown = [re.sub(r"#(\d+);", lambda entity: chr(int(entity[1])), label) for label in labels]
    assert shown == [f"{given} (workflow)", given, given, "plain"]


@pytest.mark.parametrize("draw", [text, mermaid, svg])
def test_control_characters_are_spelled_out(draw):
    drawn = draw(Agent("a", "red\x1b[31m\x00 \u202eback\nnext\ud800"))
    assert drawn.replace("\n", "").isprintable()
    assert "x1b" in drawn


@pytest.mark.parametrize("draw", [text, mermaid, svg])
def test_joined_emoji_stay_joined(draw):
    assert "👨\u200d🔧" in draw(Agent("a", "👨\u200d🔧"))


@pytest.mark.parametrize(
    "team",
    [
        company,
        lambda: Supervisor([Agent(f"agent {n}", "根据员工手册回答问题。" * 30) for n in range(12)]),
        lambda: Workflow([Agent("W" * 100), agents("abc"), Agent("z")], branches={"z": ["END", "a", "z"]}),
    ],
)
def test_svg_boxes_fit_the_picture_and_are_nested_or_apart(team):
    picture = ElementTree.fromstring(svg(team()))
    rects = ([float(each.get(key)) for key in ("x", "y", "width", "height")] for each in picture.iter(f"{SVG}rect"))
    page, *boxes = [(x, y, x + width, y + height) for x, y, width, height in rects]

    def holds(outer, inner):
        return outer[0] < inner[0] and outer[1] < inner[1] and inner[2] < outer[2] and inner[3] < outer[3]

    def apart(one, other):
        return one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]

    assert all(holds(page, box) for box in boxes)
    assert all(holds(one, other) or apart(one, other) for one, other in combinations(boxes, 2))


def test_svg_refers_to_nothing_outside_itself():
    assert not re.search(r"href|url\(|@import", svg(company()))
