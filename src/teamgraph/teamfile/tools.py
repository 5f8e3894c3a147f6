"""The tools that a team file names, other than members."""

import logging
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from teamgraph.documents import Documents
from teamgraph.teamfile.equipment import Late
from teamgraph.teamfile.mcp import Connection, server_label
from teamgraph.teamfile.places import Place
from teamgraph.teamfile.schema import DocumentsSpec, McpSpec

_MOST_SKIPPED_SHOWN = 5


class Sources:
    """Agents that name the same folder or server share one index or connection."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: dict[object, Any] = {}
        self._opening = threading.Lock()

    def documents(self, spec: DocumentsSpec, place: Place) -> Late:
        if not spec.documents.isprintable():
            raise place.error("The path has a control character in it. Use single quotes around backslashes.")
        path = self._folder / os.path.expanduser(spec.documents)  # noqa: PTH111  Path's own raises for an unknown user.
        if not path.exists():
            raise place.error(f"There is no file or folder {path}. Paths are relative to the team file.")
        return Late(partial(self._search_tool, spec, path, place), [spec.name])

    def web(self, place: Place) -> list[BaseTool]:
        with place.blamed():
            from teamgraph.research.web import web_tools

            return web_tools()

    def mcp(self, spec: McpSpec, place: Place) -> Late:
        make = partial(self._server_tools, spec, place)
        if spec.only is None:
            return Late(make, [f"MCP {server_label(spec.mcp)}"], named_all=False)
        return Late(make, [spec.prefix + name for name in dict.fromkeys(spec.only)])

    def _search_tool(self, spec: DocumentsSpec, path: Path, place: Place) -> list[BaseTool]:
        documents = self._shared(path, partial(_indexed, path, place))
        return [documents.as_tool(name=spec.name, description=spec.description)]

    def _server_tools(self, spec: McpSpec, place: Place) -> list[BaseTool]:
        connection = self._shared(spec.mcp.model_dump_json(), lambda: Connection(spec.mcp, place / "mcp", self._folder))
        offered = {tool.name: tool for tool in connection.tools()}
        for index, name in enumerate(spec.only or ()):
            (place / "only" / index).require(name, offered, '"only" lists', "tool")
        taken = (tool for name, tool in offered.items() if spec.only is None or name in spec.only)
        return [tool.model_copy(update={"name": spec.prefix + tool.name}) for tool in taken]

    def _shared[T](self, key: object, make: Callable[[], T]) -> T:
        with self._opening:
            if key not in self._opened:
                self._opened[key] = make()
            found: T = self._opened[key]
            return found


def _indexed(path: Path, place: Place) -> Documents:
    with place.blamed():
        documents = Documents(path)
    # The user of a team file never holds the `Documents`, and so cannot read its `skipped`.
    if skipped := [f"{name} ({cause})" for name, cause in documents.skipped.items()]:
        more = f" and {len(skipped) - _MOST_SKIPPED_SHOWN:,} more" * (len(skipped) > _MOST_SKIPPED_SHOWN)
        note = place.error(f"Skipped {', '.join(skipped[:_MOST_SKIPPED_SHOWN])}{more}.")
        logging.getLogger("teamgraph").warning("%s", note)
    return documents
