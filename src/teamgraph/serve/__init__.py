"""A team behind a server: a native API, an OpenAI-compatible one, MCP and a console."""

from importlib.util import find_spec

from teamgraph.errors import UsageError

if not all(map(find_spec, ("fastapi", "fastmcp", "uvicorn"))):
    raise UsageError('Serving needs the "serve" extra. In teamgraph\'s folder: pip install ".[serve]"')

from teamgraph.serve.app import TeamApp, create_app
from teamgraph.serve.limits import Limits

__all__ = ["Limits", "TeamApp", "create_app"]
