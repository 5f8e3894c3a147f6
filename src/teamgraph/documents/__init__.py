"""Reading, searching and citing the user's documents."""

from teamgraph.documents.citations import Citations
from teamgraph.documents.collection import Documents
from teamgraph.documents.markers import cited_text, markers
from teamgraph.documents.passage import Passage
from teamgraph.documents.sources import Source, escape_markdown
from teamgraph.documents.words import terms

__all__ = ["Citations", "Documents", "Passage", "Source", "cited_text", "escape_markdown", "markers", "terms"]
