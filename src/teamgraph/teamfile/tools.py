"""The tools that a team file names, other than members."""

import os
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from teamgraph.teamfile.mcp import Connection
from teamgraph.teamfile.places import Place
from teamgraph.teamfile.schema import DocumentsSpec, McpSpec


class Sources:
    """Agents that name the same folder or server share one index or connection."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._documents: dict[str, Any] = {}
        self._connections: dict[str, Connection] = {}

    def documents(self, spec: DocumentsSpec, place: Place) -> BaseTool:
        from teamgraph.documents import Documents

        if not spec.documents.isprintable():
            raise place.error("The path has a control character in it. Use single quotes around backslashes.")
        if spec.documents not in self._documents:
            with place.blamed():
                path = self._folder / os.path.expanduser(spec.documents)  # noqa: PTH111
                self._documents[spec.documents] = Documents(path)
        tool: BaseTool = self._documents[spec.documents].as_tool(name=spec.name, description=spec.description)
        return tool

    def web(self, place: Place) -> list[BaseTool]:
        with place.blamed():
            from teamgraph.research.web import web_tools

            return web_tools()

    def mcp(self, spec: McpSpec, place: Place) -> list[BaseTool]:
        key = spec.mcp.model_dump_json()
        if key not in self._connections:
            self._connections[key] = Connection(spec.mcp, place / "mcp", self._folder)
        offered = {tool.name: tool for tool in self._connections[key].tools()}
        for index, name in enumerate(spec.only or ()):
            (place / "only" / index).require(name, offered, '"only" lists', "tool")
        taken = (tool for name, tool in offered.items() if spec.only is None or name in spec.only)
        return [tool.model_copy(update={"name": spec.prefix + tool.name}) for tool in taken]

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()
