"""Every provider's address points at a loopback server, so that no test can reach a real service."""

import pytest

from tests.providers.servers.base import KEY, Server
from tests.providers.servers.chat import Chat, DeepSeekChat
from tests.providers.servers.messages import Messages
from tests.providers.servers.responses import Responses

MODELS = {
    "deepseek": "deepseek:deepseek-flash",
    "chat": "openai:gpt-4.1-mini",
    "responses": "openai:gpt-5.6-sol",
    "anthropic": "anthropic:claude-sonnet-5-6",
}


@pytest.fixture(autouse=True)
def server(isolated, monkeypatch):
    server = Server(
        {
            "/deepseek/chat/completions": DeepSeekChat(),
            "/openai/chat/completions": Chat(),
            "/openai/responses": Responses(),
            "/anthropic/v1/messages": Messages(),
        }
    )
    for name in ("ANTHROPIC_API_URL", "ANTHROPIC_AUTH_TOKEN", "LANGSMITH_GATEWAY", "TEAMGRAPH_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)
    for provider, address in (("deepseek", "API_BASE"), ("openai", "BASE_URL"), ("anthropic", "BASE_URL")):
        monkeypatch.setenv(f"{provider.upper()}_{address}", f"{server.url}/{provider}")
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.close()


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def model(request):
    return request.param


class Way:
    """Runs and resumes a member, streamed or not."""

    def __init__(self, streamed):
        self.streamed = streamed

    def run(self, member, task="Go.", **options):
        return self._ended(member.stream(task, **options)) if self.streamed else member.run(task, **options)

    def resume(self, member, *args, **options):
        return self._ended(member.stream_resume(*args, **options)) if self.streamed else member.resume(*args, **options)

    def _ended(self, stream):
        events = list(stream)
        if (result := events[-1].result).status == "done":
            assert "".join(event.text for event in events if event.kind == "answer") == result.answer
        return result


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def way(request):
    return Way(request.param)
