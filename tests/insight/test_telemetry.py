import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from teamgraph import Documents, Supervisor
from teamgraph.insight import export_traces
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import says


@pytest.fixture
def collector(monkeypatch):
    received = bytearray()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.extend(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"http://127.0.0.1:{server.server_port}/v1/traces")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield received
        server.shutdown()


@pytest.mark.parametrize("prompts", [False, True])
def test_spans_reach_a_collector_and_text_only_when_asked_for(collector, prompts, tmp_path):
    def fail(reason: str):
        raise ValueError(reason)

    def pay(to: str):
        return "Paid."

    secrets = [
        f"SECRET-{name}" for name in ("request", "task", "rules", "query", "passage", "error", "payee", "answer")
    ]
    (tmp_path / "notes.md").write_text("SECRET-passage")
    calls = [call("search_documents", query="SECRET-query"), call("fail", reason=secrets[5])]
    tools = [Documents(tmp_path / "notes.md").as_tool(), fail, pay]
    finder = says(
        "finder", calls, call("pay", to=secrets[6]), secrets[7], instructions=secrets[2], tools=tools, approve=[pay]
    )
    team = Supervisor([finder], model=ScriptedModel([delegate(step("1", "finder", secrets[1], final=True))]))
    with export_traces(prompts=prompts):
        paused = team.run(secrets[0])
        team.resume(paused.id, paused.pending[0].approve())
    assert all(name in collector for name in (b"finder", b"search_documents", b"llm.token_count.prompt"))
    assert [secret for secret in secrets if secret.encode() in collector] == (secrets if prompts else [])
