"""Pictures of a team, made from its definition: no model, key or network is needed."""

from teamgraph.teams.drawing.flowchart import mermaid
from teamgraph.teams.drawing.picture import svg
from teamgraph.teams.drawing.tree import text

__all__ = ["mermaid", "svg", "text"]
