"""The routes that need no token: the console's files, and the health check."""

from pathlib import Path

from fastapi import APIRouter
from starlette.responses import Response

from teamgraph.serve.api import Served
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.wire import JsonResponse

_CONSOLE = Path(__file__).with_name("console")
# Windows takes types from its registry, where scripts are often plain text.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter()


@router.get("/health", openapi_extra={"security": []})
async def health(service: Served) -> Response:
    """200 while the server takes runs, and 503 once it is stopping."""
    stopping = service.dispatcher.stopping
    return JsonResponse({"status": "stopping" if stopping else "ok"}, 503 if stopping else 200)


@router.get("/", include_in_schema=False)
def index() -> Response:
    return console_file("index.html")


@router.get("/console/{name:path}", include_in_schema=False)
def console_file(name: str) -> Response:
    for path in _CONSOLE.rglob("*"):
        if path.relative_to(_CONSOLE).as_posix() == name and path.is_file():
            return Response(path.read_bytes(), media_type=_TYPES.get(path.suffix, "application/octet-stream"))
    raise Refusal(404, "The console has no such file.")
