"""Who is measured."""

from dataclasses import dataclass, replace
from typing import Any

from benchmarks.yardstick.job import Form

EVERY_FORM: tuple[Form, ...] = ("whole", "sections", "chains")


@dataclass(frozen=True)
class Contender:
    name: str
    setup: str
    function: str
    environment: str | None = None
    package: str | None = None
    forms: tuple[Form, ...] = ("whole",)
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.name, self.setup]))

    def given(self, **settings: Any) -> Contender:
        return replace(self, settings=(*self.settings, *settings.items()))


def peer(
    name: str, module: str, environment: str, package: str, forms: tuple[Form, ...] = EVERY_FORM
) -> tuple[Contender, Contender]:
    """As it comes, and tuned."""
    return (
        Contender(name, "", f"peers.{module}:default", environment, package),
        Contender(name, "tuned", f"peers.{module}:tuned", environment, package, forms),
    )


TEAMGRAPH = Contender("teamgraph", "", "team:plain", forms=EVERY_FORM)
STREAMED = Contender("teamgraph", "streamed", "team:streamed", forms=("whole", "sections"))
STORED = replace(TEAMGRAPH, setup="SQLite store").given(store=True)
LONGHAND = replace(STREAMED, setup="no `for_each`", function="team:plain").given(longhand=True)
BY_HAND = Contender("Wired by hand", "no lead", "peers.hand_wired:default", forms=EVERY_FORM)

ROUTER = peer("LangGraph router", "langgraph_router", "langchain", "langgraph")
SUPERVISOR = peer("langgraph-supervisor", "langgraph_supervised", "langchain", "langgraph-supervisor", ("whole",))
LANGCHAIN = peer("LangChain subagents", "langchain_subagents", "langchain", "langchain")
DEEPAGENTS = peer("deepagents", "deep_agents", "langchain", "deepagents")
OPENAI = peer("OpenAI Agents", "openai_agents", "openai-agents", "openai-agents")
PYDANTIC = peer("Pydantic AI", "pydantic_agents", "pydantic-ai", "pydantic-ai-slim")
AGNO = peer("Agno", "agno_team", "agno", "agno")
AUTOGEN = peer("AutoGen", "autogen_agents", "autogen", "autogen-agentchat")
CREWAI = peer("CrewAI", "crewai_crew", "crewai", "crewai")
HANDOFF = replace(OPENAI[0], setup="handoff").given(handoff=True)

PEERS = [*ROUTER, *SUPERVISOR, *LANGCHAIN, *DEEPAGENTS, OPENAI[0], HANDOFF, OPENAI[1]]
PEERS += [*PYDANTIC, *AGNO, *AUTOGEN, *CREWAI]
AS_THEY_COME = [default for default, _ in (LANGCHAIN, OPENAI, PYDANTIC, AGNO, AUTOGEN, CREWAI)]
EVERYONE = [TEAMGRAPH, STORED, STREAMED, LONGHAND, BY_HAND, *PEERS]
