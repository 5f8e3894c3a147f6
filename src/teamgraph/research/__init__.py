"""The built-in research team: a question and a folder of documents in, a cited report out."""

from typing import TYPE_CHECKING

from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.research.team import research_team

__all__ = ["research_team"]

__getattr__ = lazy_names(__name__, {"team": ["research_team"]})
