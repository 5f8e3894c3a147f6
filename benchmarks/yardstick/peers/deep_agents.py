"""deepagents. Tuned, a harness profile removes its own tools, `task` included, and the writer is `return_direct`."""

from deepagents import GeneralPurposeSubagentProfile, HarnessProfile, create_deep_agent, register_harness_profile
from langchain.tools import tool

from benchmarks.yardstick import job
from benchmarks.yardstick.peers.desk import LEAD, Desk
from benchmarks.yardstick.peers.langchain_subagents import asker, members

BUILT_IN = frozenset(["ls", "read_file", "write_file", "edit_file", "delete", "glob", "grep", "execute", "write_todos"])


def default(url: str) -> job.Ask:
    team = [
        {"name": "researcher", "description": "Researches.", "system_prompt": job.RESEARCHER, "tools": [job.search]},
        {"name": "writer", "description": "Writes.", "system_prompt": job.WRITER, "tools": []},
    ]
    return asker(create_deep_agent(members(url)[0], system_prompt=job.LEAD, subagents=team))


def tuned(url: str) -> job.Ask:
    no_helper = GeneralPurposeSubagentProfile(enabled=False)
    register_harness_profile("openai", HarnessProfile(excluded_tools=BUILT_IN, general_purpose_subagent=no_helper))
    llm, *agents = members(url)
    desk = Desk(*map(asker, agents))
    tools = [desk.ask_researcher, tool(return_direct=True)(desk.ask_writer)]
    return desk.led_by(asker(create_deep_agent(llm, tools, system_prompt=LEAD)))
