"""What a long conversation costs in tokens."""

import asyncio

from benchmarks.yardstick.bench import Bench, Figures
from benchmarks.yardstick.contenders import LANGCHAIN, TEAMGRAPH, Contender
from benchmarks.yardstick.markdown import section, table

TURNS, TOPICS = 50, 4

Talks = dict[Contender, list[Figures]]


async def measure(bench: Bench) -> Talks:
    async def talk(contender: Contender) -> list[Figures]:
        lane = await bench.lane(contender.given(remember=True))
        return [await lane.do(TOPICS, first=turn * TOPICS) for turn in range(TURNS)]

    contenders = [TEAMGRAPH, *LANGCHAIN]
    return dict(zip(contenders, await asyncio.gather(*map(talk, contenders)), strict=True))


def markdown(talks: Talks) -> str:
    def row(contender: Contender, turns: list[Figures]) -> list[str]:
        second, last = turns[1], turns[-1]
        shares = [f"{turn.tokens_repeated / turn.tokens_in:.0%}" for turn in (second, last)]
        counts = [f"{count:,}" for count in (second.tokens_in, last.tokens_in, last.tokens_in - last.tokens_repeated)]
        return [contender.label, counts[0], shares[0], counts[1], shares[1], counts[2]]

    heads = "Contender", "Turn 2: tokens in", "repeated", f"Turn {TURNS}: tokens in", "repeated", "not repeated"
    return section(
        f"A conversation of {TURNS} turns",
        f"Each turn is the job on {TOPICS} new topics. Repeated tokens are the whole messages at a request's start "
        "that an\nearlier request also began with, which a provider can cache. teamgraph shows the earlier questions "
        "and answers\nto every member, and LangChain shows the history to its lead alone.",
        table(heads, (row(*each) for each in talks.items())),
    )
