"""langgraph-supervisor. Tuned, one handoff sends out parallel tasks, and `forward_message` delivers the report.

It forwards one message only, so it cannot deliver sections.
"""

from langchain.tools import tool
from langgraph.types import Command, Send
from langgraph_supervisor import create_forward_message_tool, create_handoff_tool, create_supervisor
from langgraph_supervisor.handoff import METADATA_KEY_HANDOFF_DESTINATION

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD
from benchmarks.yardstick.peers.langchain_subagents import asker, members


def default(url: str) -> job.Ask:
    llm, *agents = members(url)
    return asker(create_supervisor(agents, model=llm, prompt=job.LEAD).compile())


def tuned(url: str) -> job.Ask:
    @tool
    def ask_researcher(task: str, for_each: list[str] | None = None) -> Command:
        """Research a topic, or each {item}."""
        sends = [Send("researcher", {"messages": [("user", each)]}) for each in job.in_full(task, for_each)]
        return Command(goto=sends, graph=Command.PARENT)

    ask_researcher.metadata = {METADATA_KEY_HANDOFF_DESTINATION: "researcher"}
    to_writer = create_handoff_tool(agent_name="writer", add_handoff_messages=False)
    llm, *agents = members(url)
    tools = [ask_researcher, to_writer, create_forward_message_tool()]
    return asker(create_supervisor(agents, model=llm, prompt=LEAD, tools=tools, add_handoff_messages=False).compile())
