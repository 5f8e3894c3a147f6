"""A team behind a server: a native API, an OpenAI-compatible one, MCP and a console."""

from teamgraph.lazy import require_extra

require_extra("serve", "Serving", "fastapi", "fastmcp", "uvicorn")

from teamgraph.serve.app import TeamApp, create_app  # noqa: E402
from teamgraph.serve.limits import Limits  # noqa: E402

__all__ = ["Limits", "TeamApp", "create_app"]
