"""Searching the web, and reading its pages so that they can be cited like documents."""

from teamgraph.research.web.errors import WebError
from teamgraph.research.web.web import Web, web_tools

__all__ = ["Web", "WebError", "web_tools"]
