"""The project's targets, each beside its measured ratio."""

from collections.abc import Iterator
from typing import Literal

from benchmarks.yardstick import cpu, job, wide
from benchmarks.yardstick.contenders import AS_THEY_COME, BY_HAND, HANDOFF, PEERS, STORED, TEAMGRAPH
from benchmarks.yardstick.markdown import section, table
from benchmarks.yardstick.speed import Speeds, Trial, best_peer

TOPICS = 4, 8


def row(what: str, against: list[str], ratios: list[float], way: Literal["≥", "≤", "<"], bound: float) -> list[str]:
    met = [{"≥": ratio >= bound, "≤": ratio <= bound, "<": ratio < bound}[way] for ratio in ratios]
    verdict = "met" if all(met) else f"**missed** at {TOPICS[met.index(False)]}" if any(met) else "**missed**"
    measured = ", ".join(f"{ratio:.3f}" for ratio in ratios)
    return [what, "; ".join(dict.fromkeys(against)), f"{way} {bound:g}", measured, verdict]


def of_wall_time(speeds: Speeds) -> Iterator[list[str]]:
    def compared(form: job.Form, rivals: list[Trial], *, speedup: bool) -> tuple[list[str], list[float]]:
        ratios = [speeds[Trial(TEAMGRAPH, rival.topics, form)].seconds / speeds[rival].seconds for rival in rivals]
        return [rival.contender.label for rival in rivals], [1 / ratio if speedup else ratio for ratio in ratios]

    untuned = [min((Trial(each, n) for each in AS_THEY_COME), key=lambda t: speeds[t].seconds) for n in TOPICS]
    tuned, sections = ([best_peer(speeds, n, form) for n in TOPICS] for form in ("whole", "sections"))
    handoff = [Trial(HANDOFF, n) for n in TOPICS]
    yield row("Speed-up over the fastest untuned subagents", *compared("whole", untuned, speedup=True), "≥", 2.4)
    yield row("Time against a peer tuned by options alone", *compared("whole", handoff, speedup=False), "≤", 1.03)
    yield row("Time against the best tuned peer", *compared("whole", tuned, speedup=False), "≤", 1.03)
    yield row("Time at 4 against hand-wired calls", *compared("whole", [Trial(BY_HAND, 4)], speedup=False), "≤", 1.12)
    for whom, rivals in (
        ("a peer tuned by options alone, with one writer", handoff),
        ("the best tuned peer, with one writer", tuned),
        ("the best tuned peer, also in sections", sections),
    ):
        yield row(f"Speed-up in sections over {whom}", *compared("sections", rivals, speedup=True), "≥", 1.55)


def of_tokens(speeds: Speeds) -> Iterator[list[str]]:
    weighted = {each: speeds[Trial(each, 4)].weighted for each in (TEAMGRAPH, *PEERS)}
    options_alone = [each for each in PEERS if each.setup != "tuned"]
    for what, peers in (("that needs no tuning code", options_alone), ("of all", PEERS)):
        leanest = min(peers, key=weighted.__getitem__)
        ratio = weighted[TEAMGRAPH] / weighted[leanest]
        yield row(f"Weighted tokens against the leanest peer {what}", [leanest.label], [ratio], "<", 1)


def of_processor_time(spent: cpu.Cpu, steps: wide.Wide) -> Iterator[list[str]]:
    for what, ours, rival, bound in (
        ("Processor time, no store", TEAMGRAPH, cpu.BARE, 1.25),
        ("Processor time, no store: the further aim", TEAMGRAPH, cpu.LOWEST, 1),
        ("Processor time, SQLite store", STORED, cpu.BARE, 3),
    ):
        yield row(what, [rival.label], [spent[ours] / spent[rival]], "≤", bound)
    for store, ours in (("no store", wide.OURS), ("SQLite store", wide.OURS_STORED)):
        growth = steps.cpu_per_step[ours, wide.MOST] / steps.cpu_per_step[ours, wide.FEWEST]
        yield row(f"Processor time a step at {wide.MOST}, {store}", [f"Itself at {wide.FEWEST}"], [growth], "≤", 1.1)


def markdown(speeds: Speeds, spent: cpu.Cpu, steps: wide.Wide) -> str:
    rows = [*of_wall_time(speeds), *of_tokens(speeds), *of_processor_time(spent, steps)]
    return section(
        "Targets",
        "Each is a ratio within one run. Two figures are for 4 and 8 topics.\n"
        "The report has one writer unless the row says otherwise. The untuned subagents are those of\n"
        f"{', '.join(each.name.removesuffix(' subagents') for each in AS_THEY_COME)}.",
        table(["Measure", "Against", "Target", "Measured", "Result"], rows, words=5),
    )
