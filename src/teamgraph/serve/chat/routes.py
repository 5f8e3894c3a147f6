"""The routes under /v1."""

import time
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from teamgraph.serve.api import Key, Served
from teamgraph.serve.chat.reply import Reply
from teamgraph.serve.chat.request import ChatRequest
from teamgraph.serve.chat.threads import run_for
from teamgraph.serve.guard import console_address
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.service import Service
from teamgraph.serve.wire import EventStream, JsonResponse

_ANY_TEAM = "teamgraph"
_STARTED = int(time.time())

router = APIRouter(prefix="/v1", tags=["openai"])


@router.get("/models")
async def list_models(service: Served) -> Response:
    return JsonResponse({"object": "list", "data": [_model(service, _ANY_TEAM)]})


@router.get("/models/{model:path}")
async def read_model(service: Served, model: str) -> Response:
    return JsonResponse(_model(service, model))


@router.post("/chat/completions")
async def complete_chat(service: Served, request: Request, body: ChatRequest, key: Key = None) -> Response:
    """Give the last message to the team. The model is the team's name, or "teamgraph"."""
    _model(service, body.model)
    if (body.response_format or {}).get("type", "text") != "text" and not service.member.output:
        message = f"{service.member.name} answers in text. For JSON, give the team an `output` type."
        raise Refusal(400, message, param="response_format")
    reply = Reply(service, await run_for(service, body, key), console_address(request))
    if body.stream:
        return EventStream(reply.chunks(with_usage=bool(body.stream_options and body.stream_options.include_usage)))
    return JsonResponse(await reply.whole())


def _model(service: Service, asked: str) -> dict[str, Any]:
    name = service.member.name
    if asked not in (name, _ANY_TEAM):
        message = f"There is no model {asked[:100]!r}. This server's one model is {name!r}."
        raise Refusal(404, message, code="model_not_found", param="model")
    return {"id": name, "object": "model", "created": _STARTED, "owned_by": "teamgraph"}
