"""Teams from YAML files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from teamgraph.teamfile.importing import import_object
from teamgraph.teamfile.reading import read
from teamgraph.teamfile.schema import json_schema
from teamgraph.teamfile.validation import validated

if TYPE_CHECKING:
    from teamgraph.members.member import Member

__all__ = ["import_object", "json_schema", "load_team"]


def load_team(path: str | os.PathLike[str]) -> Member:
    """Build the team in a YAML file. This imports the code that it names. Its MCP servers start with the first run."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises for an unknown user.
    data, place = read(file)
    spec = validated(data, place)
    # A typo is reported without waiting for LangChain to load.
    from teamgraph.teamfile.building import build

    return build(spec, place, file.absolute().parent)
