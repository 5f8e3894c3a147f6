"""The usual way to reach subagents: a tool for each, which the lead gives a task in its own words."""

from benchmarks.yardstick import job


def subagent_tools(researcher: job.Ask, writer: job.Ask) -> list[job.Ask]:
    async def ask_researcher(task: str) -> str:
        """Research one topic."""
        return await researcher(task)

    async def ask_writer(task: str) -> str:
        """Write the report from the findings given."""
        return await writer(task)

    return [ask_researcher, ask_writer]
