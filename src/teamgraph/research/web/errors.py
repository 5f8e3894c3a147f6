"""What can go wrong on the web."""

from teamgraph.errors import TeamgraphError

_LONGEST = 200


class WebError(TeamgraphError):
    """A search failed, or a page was refused or could not be read."""


def brief(words: object) -> str:
    """Others' words, cut to one short line: a model will read the error that quotes them."""
    line = " ".join(str(words).split()) or type(words).__name__
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
