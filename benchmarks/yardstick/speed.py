"""Wall time, time to the first word, and tokens, at the simulated model's pace."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from benchmarks.yardstick import job
from benchmarks.yardstick.bench import Bench, Figures, Lane
from benchmarks.yardstick.contenders import BY_HAND, CREWAI, EVERYONE, PEERS, TEAMGRAPH, Contender
from benchmarks.yardstick.markdown import section, table

# Longest first. Each contender comes up once for each, which keeps the jobs of one process apart.
JOBS: list[tuple[int, job.Form]] = [
    (8, "whole"),
    (4, "chains"),
    (4, "whole"),
    (1, "whole"),
    (8, "sections"),
    (4, "sections"),
]
# Jobs that started together would also want the processor together. Sections want most in the least time.
APART_S: dict[job.Form, float] = {"whole": 0.47, "chains": 0.47, "sections": 1.1}


class Trial(NamedTuple):
    contender: Contender
    topics: int
    form: job.Form = "whole"


Speeds = Mapping[Trial, Figures]


async def warmed(bench: Bench, trials: Sequence[Trial]) -> dict[Trial, Lane]:
    """A lane for each trial, that has done its job once."""
    cores = asyncio.Semaphore(os.cpu_count() or 1)

    async def warm(trial: Trial) -> Lane:
        async with cores:
            lane = await bench.lane(trial.contender)
            await lane.do(trial.topics, trial.form)
            return lane

    return dict(zip(trials, await asyncio.gather(*map(warm, trials)), strict=True))


async def together(lanes: Mapping[Trial, Lane], apart: float | None = None) -> Speeds:
    async def start(delay: float, trial: Trial) -> Figures:
        await asyncio.sleep(delay)
        return await lanes[trial].do(trial.topics, trial.form, paced=True)

    delays = accumulate(apart or APART_S[trial.form] for trial in lanes)
    return dict(zip(lanes, await asyncio.gather(*map(start, delays, lanes, strict=True)), strict=True))


async def measure(bench: Bench, rounds: int) -> tuple[Speeds, Speeds]:
    """Every trial's fastest run, since a busy machine only adds time, and a further run of a few, alone."""
    trials = [Trial(each, topics, form) for topics, form in JOBS for each in EVERYONE if form in each.forms]
    lanes = await warmed(bench, trials)
    runs = [await together(lanes) for _ in range(rounds)]
    speeds = {trial: min((run[trial] for run in runs), key=lambda figures: figures.seconds) for trial in trials}
    checked = [Trial(TEAMGRAPH, 4), best_peer(speeds, 4), Trial(CREWAI[1], 8)]
    checked += [Trial(TEAMGRAPH, 8, "sections"), best_peer(speeds, 8, "sections")]
    return speeds, {trial: await lanes[trial].do(trial.topics, trial.form, paced=True) for trial in checked}


def best_peer(speeds: Speeds, topics: int, form: job.Form = "whole") -> Trial:
    return min((Trial(each, topics, form) for each in PEERS if form in each.forms), key=lambda t: speeds[t].seconds)


def one_writer(speeds: Speeds) -> str:
    def row(contender: Contender) -> list[str]:
        seconds = [f"{speeds[Trial(contender, topics)].seconds:.1f}" for topics in (1, 4, 8)]
        at = speeds[Trial(contender, 4)]
        counts = [f"{count:,}" for count in (at.calls, at.tokens_in, at.tokens_out, at.weighted)]
        return [contender.label, *seconds, f"{at.first_word:.1f}", *counts]

    heads = "Contender", "Seconds: 1 topic", "4", "8", "At 4: first word", "calls", "tokens in", "out", "weighted"
    return section(
        "One writer",
        table(heads, map(row, EVERYONE)),
        'Weighted tokens are input plus four times output. The first word of "teamgraph, streamed" is timed at the '
        "caller.\nNo other row streams: theirs is timed at the model, when it starts the text that is delivered, "
        "which is the earliest\nthat they could show it.",
    )


def in_sections(speeds: Speeds) -> str:
    def row(contender: Contender) -> list[str]:
        four, eight = (speeds[Trial(contender, topics, "sections")] for topics in (4, 8))
        seconds = [f"{each:.1f}" for each in (four.seconds, eight.seconds, four.first_word)]
        return [contender.label, *seconds, f"{four.weighted:,}"]

    heads = "Contender", "Seconds: 4 topics", "8", "At 4: first word", "weighted tokens"
    return section(
        "In sections",
        "The report has the same length, and one writer for each topic. Listed are those that can join several\n"
        "results without re-typing them.",
        table(heads, (row(each) for each in EVERYONE if "sections" in each.forms)),
    )


def in_chains(speeds: Speeds) -> str:
    seconds = {each: speeds[Trial(each, 4, "chains")].seconds for each in EVERYONE if "chains" in each.forms}
    rows = ([each.label, f"{took:.1f}", f"{took / seconds[BY_HAND]:.2f}"] for each, took in seconds.items())
    return section(
        "Uneven chains",
        f"Two chains of two research steps, then one writer. One chain starts with {job.DEEP_FINDING_TOKENS:,} tokens "
        f"of findings and ends\nwith {job.FINDING_TOKENS}, and the other the reverse. Wired by hand, the job takes its "
        "critical path. A lead that decides\nround by round waits for the slower step of each round.",
        table(["Contender", "Seconds", "Times the critical path"], rows),
    )


def distortion(speeds: Speeds, alone: Speeds) -> str:
    def row(trial: Trial) -> list[str]:
        what = f"{trial.topics} topics, {'in sections' if trial.form == 'sections' else 'one writer'}"
        return [trial.contender.label, what, f"{speeds[trial].seconds / alone[trial].seconds - 1:+.1%}"]

    return section(
        "Side by side and alone",
        f"A job is mostly waiting, so all {len(speeds)} of the first three tables overlap, with staggered starts. "
        "To check that\nthis does not distort them, these also run once with nothing beside them.",
        table(["Contender", "Job", "Wall time side by side, against alone"], map(row, alone), words=2),
    )
