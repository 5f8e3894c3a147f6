"""Reading, searching and citing the user's documents."""

from typing import TYPE_CHECKING

from teamgraph.documents.citations import Citations
from teamgraph.documents.markers import cited_text, markers
from teamgraph.documents.passage import Passage
from teamgraph.documents.sources import Source, escape_markdown
from teamgraph.documents.words import terms
from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.documents.collection import Documents

__all__ = ["Citations", "Documents", "Passage", "Source", "cited_text", "escape_markdown", "markers", "terms"]
# Results and traces need passages and sources, and should not wait for the index's libraries.
__getattr__ = lazy_names(__name__, {"collection": ["Documents"]})
