"""A piece of a document, and where it stands."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Passage:
    path: str
    """Relative to the documents' folder, with forward slashes; or a web address."""
    location: str
    """Such as "lines 3-9" or "page 2"."""
    text: str
    """Exactly as it stands there."""
    heading: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    url: str = ""
    """What opens the document: a file URI or a web address."""
