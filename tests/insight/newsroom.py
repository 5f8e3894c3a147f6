"""A scripted team whose every reply depends on all that its model was sent."""

from zlib import crc32

from teamgraph import Agent, Supervisor
from teamgraph.testing import ScriptedModel, call, delegate, step

PLAN = delegate(
    step("r1", "researcher", "tides"),
    step("r2", "researcher", "winds"),
    step("w", "writer", "Write.", needs=["r1", "r2"], final=True),
    reason="Research, then write.",
)


def play(request):
    if "delegate" in request.tools:
        return PLAN
    if "search" in request.tools and request.last.type != "tool":
        return call("search", query=request.last.text.rpartition(" ")[2])
    return f"Text {crc32(request.text.encode()):x}."


class Newsroom:
    def __init__(self, *, model=None, writing="Write well.", approve=(), **settings):
        self.searches = []

        def search(query: str) -> str:
            """Search."""
            self.searches.append(query)
            return f"About {query}."

        self.model = model or ScriptedModel(play)
        members = [
            Agent("researcher", "Finds.", tools=[search], approve=approve),
            Agent("writer", "Writes.", instructions=writing),
            Agent("archivist", "Finds old things.", tools=[search]),
        ]
        self.team = Supervisor(members, model=self.model, **settings)

    def forget(self):
        self.searches.clear()
        self.model.requests.clear()
