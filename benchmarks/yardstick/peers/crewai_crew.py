"""CrewAI's hierarchical crew. Tuned, the lead is an agent whose tool for the writer has `result_as_answer`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from crewai import LLM, Agent, Crew, Process, Task
from crewai.events.event_listener import event_listener
from crewai.tools import BaseTool, tool

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk

# It warns at every call that it counts this model's tokens roughly, and prints every step of an agent with no crew.
logging.getLogger("crewai.llms.base_llm").setLevel(logging.ERROR)
event_listener.formatter.verbose = False


def model(url: str) -> LLM:
    # For a model that it does not know it assumes a small window, and then hides the search's result in a file.
    return LLM(model=job.MODEL, provider="openai", base_url=url, context_window_size=1_000_000)


def researcher(llm: LLM) -> Agent:
    tools = [tool("search")(job.search)]
    return Agent(role="researcher", goal="Research.", backstory=job.RESEARCHER, tools=tools, llm=llm)


def writer(llm: LLM) -> Agent:
    return Agent(role="writer", goal="Write.", backstory=job.WRITER, llm=llm)


def default(url: str) -> job.Ask:
    llm = model(url)

    async def ask(question: str) -> str:
        lead = Agent(role="lead", goal="Lead.", backstory=job.LEAD, llm=llm, allow_delegation=True)
        task = Task(description=question, expected_output="A report.")
        crew = Crew(
            agents=[researcher(llm), writer(llm)], tasks=[task], manager_agent=lead, process=Process.hierarchical
        )
        return (await crew.kickoff_async()).raw

    return ask


def tuned(url: str) -> job.Ask:
    llm, loop = model(url), asyncio.get_running_loop()

    async def run(make: Callable[[LLM], Agent], task: str) -> str:
        return (await asyncio.to_thread(make(llm).kickoff, task)).raw

    def as_tool(work: Callable[..., Awaitable[str]], *, final: bool = False) -> BaseTool:
        # Its own loop for an async tool has too few threads for eight members at once.
        def call(task: str, for_each: list[str] | None = None) -> str:
            return asyncio.run_coroutine_threadsafe(work(task, for_each), loop).result()

        call.__doc__ = work.__doc__
        return tool(work.__name__, result_as_answer=final)(call)

    def lead(llm: LLM) -> Agent:
        tools = [as_tool(desk.ask_researcher), as_tool(desk.ask_writer, final=True)]
        return Agent(role="lead", goal="Lead.", backstory=LEAD, tools=tools, llm=llm)

    desk = Desk(partial(run, researcher), partial(run, writer))
    return desk.led_by(partial(run, lead))
