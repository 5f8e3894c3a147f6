"""What a tuned peer's user writes by hand, so that findings pass by reference and the lead never reads them."""

import asyncio
from collections.abc import Awaitable, Callable

from benchmarks.yardstick import job

LEAD = job.LEAD + job.NO_PASTING


class Desk:
    """It serves one job at a time. A server would keep the findings in its framework's context for the run."""

    def __init__(self, researcher: job.Ask, writer: job.Ask) -> None:
        self._researcher, self._writer = researcher, writer
        self._question = ""
        self._findings: dict[str, str] = {}

    def led_by(self, lead: Callable[[str], Awaitable[str]]) -> job.Ask:
        def ask(question: str) -> Awaitable[str]:
            self._question, self._findings = question, {}
            return lead(question)

        return ask

    async def ask_researcher(self, task: str, for_each: list[str] | None = None) -> str:
        """Research a topic, or each {item}."""
        tasks = job.in_full(task, for_each)
        found = await asyncio.gather(*(self._researcher(self._with_findings(task)) for task in tasks))
        self._findings.update((job.topics_in(task)[0], text) for task, text in zip(tasks, found, strict=True))
        return "Done."

    async def ask_writer(self, task: str, for_each: list[str] | None = None) -> str:
        """Write the report, or a section on each {item}."""
        tasks = job.in_full(task, for_each)
        briefs = (task if job.topics_in(task) else f"{self._question}\n{task}" for task in tasks)
        return "\n\n".join(await asyncio.gather(*(self._writer(self._with_findings(brief)) for brief in briefs)))

    def _with_findings(self, task: str) -> str:
        return "\n".join([task, *(self._findings[topic] for topic in job.topics_in(task) if topic in self._findings)])
