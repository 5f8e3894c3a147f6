"""Many steps in parallel."""

from dataclasses import dataclass, replace

from benchmarks.yardstick.bench import Bench
from benchmarks.yardstick.contenders import BY_HAND, LANGCHAIN, STORED, TEAMGRAPH, Contender
from benchmarks.yardstick.cpu import interleaved
from benchmarks.yardstick.markdown import section, table
from benchmarks.yardstick.speed import Trial, together, warmed

WIDTHS = FEWEST, _, MOST = 8, 32, 64
OURS, OURS_STORED = TEAMGRAPH.given(parallel=MOST), STORED.given(parallel=MOST)
NARROW = replace(TEAMGRAPH, setup=f"{FEWEST} calls at once").given(parallel=FEWEST)


@dataclass(frozen=True)
class Wide:
    seconds: dict[Contender, float]
    cpu_per_step: dict[tuple[Contender, int], float]


async def measure(bench: Bench) -> Wide:
    contenders = [OURS, OURS_STORED, NARROW, BY_HAND, LANGCHAIN[1]]
    speeds = await together(await warmed(bench, [Trial(each, MOST) for each in contenders]), apart=3.3)
    cases = [(each, width) for each in (OURS, OURS_STORED, LANGCHAIN[1]) for width in WIDTHS]
    jobs = [(await bench.lane(each), width) for each, width in cases]
    cpu = await interleaved(jobs, rounds=5, batch=1)
    return Wide(
        {each: speeds[Trial(each, MOST)].seconds for each in contenders},
        {(each, width): spent / width for (each, width), spent in zip(cases, cpu, strict=True)},
    )


def markdown(wide: Wide) -> str:
    def row(contender: Contender, seconds: float) -> list[str]:
        cpu = (wide.cpu_per_step.get((contender, width)) for width in WIDTHS)
        return [contender.label, f"{seconds:.1f}", *(f"{each * 1000:.1f}" if each else "" for each in cpu)]

    heads = "Contender", f"Seconds: {MOST} topics", f"Processor ms a topic: {FEWEST}", *map(str, WIDTHS[1:])
    return section(
        f"{MOST} steps in parallel",
        f"One writer, and one run for the wall time. teamgraph has `Budget(calls=1000, parallel={MOST})`; the default "
        f"allows\n100 calls, {FEWEST} at once.",
        table(heads, (row(*each) for each in wide.seconds.items())),
    )
