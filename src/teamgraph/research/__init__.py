"""The built-in research team: a question and a folder of documents in, a cited report out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgraph.research.team import research_team

__all__ = ["research_team"]


def __getattr__(name: str) -> Any:
    """Late, so that selecting passages loads no LangChain."""
    if name != "research_team":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from teamgraph.research.team import research_team

    return research_team
