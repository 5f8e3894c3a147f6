"""teamgraph's team for the job. `team` takes the default model."""

from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from benchmarks.yardstick import job
from teamgraph import Agent, Budget, Supervisor


def supervisor(model: str | None = None, *, longhand: bool = False) -> Supervisor:
    researcher = Agent("researcher", "Researches one topic.", instructions=job.RESEARCHER, tools=[job.search])
    writer = Agent("writer", "Writes the report.", instructions=job.WRITER)
    return Supervisor([researcher, writer], instructions=job.LEAD + job.LONGHAND * longhand, model=model)


team = supervisor()


def _options(store: bool = False, remember: bool = False, parallel: int | None = None) -> dict[str, Any]:
    return {
        "store": Path(mkdtemp(), "runs.db") if store else None,
        "thread": "talk" if remember else None,
        "budget": Budget(calls=1000, parallel=parallel) if parallel else None,
    }


def plain(url: str, longhand: bool = False, **settings: Any) -> job.Ask:
    lead, options = supervisor(f"{job.MODEL}@{url}", longhand=longhand), _options(**settings)

    async def ask(question: str) -> str:
        return (await lead.arun(question, **options)).answer

    return ask


def streamed(url: str, **settings: Any) -> job.Stream:
    lead, options = supervisor(f"{job.MODEL}@{url}"), _options(**settings)
    return lambda question: _answer(lead.astream(question, **options))


async def _answer(events: AsyncIterator[Any]) -> AsyncIterator[str]:
    async for event in events:
        if event.kind == "answer":
            yield event.text
