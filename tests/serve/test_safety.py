import re
import socket
import subprocess
import sys

import httpx2
import psutil
import pytest
from selectolax.lexbor import LexborHTMLParser

from teamgraph import Budget, UsageError
from teamgraph.serve import Limits, create_app
from tests.serve.servers import SERVE, TOKEN, in_thread, unique
from tests.serve.teams import build


def test_the_server_listens_on_loopback_only(office):
    sockets = psutil.Process(office.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.parametrize("authorization", [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", "Bearer é".encode()])
def test_every_route_but_the_health_check_needs_the_token(office, authorization):
    headers = {"Authorization": authorization} if authorization else {}
    with httpx2.Client(base_url=office.url, headers=headers, trust_env=False) as stranger:
        paths = stranger.get("/openapi.json").json()["paths"] | {"/mcp": ["post"]}
        statuses = {
            (path, stranger.request(method, re.sub(r"{\w+}", "1", path), params={"token": TOKEN}).status_code)
            for path, methods in paths.items()
            for method in methods
        }
    assert statuses == {(path, 200 if path == "/health" else 401) for path in paths}


@pytest.mark.parametrize("path", ["/", "/api/team", "/v1/models", "/mcp"])
def test_foreign_hosts_and_origins_are_refused_even_with_the_token(office, path):
    for host in ("site.example", "localhost.site.example", "[", ""):
        assert office.get(path, headers={"Host": host}).status_code == 403
    for origin in ("https://site.example", "null", "http://127.0.0.1:1"):
        assert office.get(path, headers={"Origin": origin}).status_code == 403


def test_its_own_pages_and_named_hosts_are_served(office_app):
    with in_thread(office_app(hosts=["team.example"])) as client:
        assert client.get("/api/team", headers={"Origin": client.url}).is_success
        assert client.get("/api/team", headers={"Host": "team.example", "Origin": "https://team.example"}).is_success


def test_the_console_is_open_under_a_strict_policy_and_nothing_beside_it_is(office):
    page = httpx2.get(office.url, trust_env=False)
    assert page.headers["content-type"].startswith("text/html")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    for name in ("..%2Fapp.py", "%2E%2E/app.py", "%00", ""):
        assert office.get(f"/console/{name}").status_code == 404


@pytest.mark.parametrize("field", ["team", "model", "docs", "store", "context"])
def test_a_client_cannot_choose_what_runs(office, field):
    response = office.post("/api/runs", json={"task": "Say it", field: "other"})
    assert (response.status_code, response.json()["error"]["param"]) == (400, field)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"task": " "}', b'{"task": "x", "thread": "\\n"}', b"[" * 10**5])
def test_a_bad_body_is_explained(office, body):
    response = office.post("/api/runs", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]["type"]) == (400, "invalid_request_error")


def test_a_large_body_is_refused_before_it_is_sent_or_as_it_comes(office_app):
    with in_thread(office_app(limits=Limits(body=1000))) as client:
        for path in ("/api/runs", "/v1/chat/completions", "/mcp"):
            assert client.post(path, content=iter([b" " * 600] * 2)).status_code == 413
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
            head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 1001"
            connection.sendall(f"POST /api/runs HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_full_server_refuses_runs_until_a_place_is_free(office_app):
    with in_thread(office_app(limits=Limits(running=1, queued=1))) as client:
        client.holding("gate")
        keyed = {"json": {"task": "Say second"}, "headers": {"Idempotency-Key": "second"}}
        second = client.post("/api/runs", **keyed).json()["id"]
        refused = client.post("/api/runs", json={"task": "Say third"})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert client.post("/api/runs", **keyed).json()["status"] == "queued"
        client.post(f"/api/runs/{second}/cancel")
        third = client.start("Say third")
        client.release("gate")
        assert client.stopped(third)["answer"] == "third"
        assert client.deeds("second") == []


def test_messages_that_wait_for_their_thread_keep_no_other_run_waiting(office_app):
    with in_thread(office_app(limits=Limits(running=2, grace=0))) as client:
        client.holding("gate", thread="busy")
        client.start("Say later", thread="busy")
        assert client.run("Say now")["answer"] == "now"


def test_markup_in_an_answer_stays_text(office):
    hostile = (
        "<script>alert(1)</script> <img src=x onerror=alert(1)> ![seen](https://site.example/a.png) "
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) <javascript:alert(1)> [c](data:text/html,x) "
        '[d](/api/runs) [e](//site.example) [kept](https://site.example/ "\\" onclick=\\"x")\n\n|a|\n|-:|\n|1|'
    )
    page = LexborHTMLParser(office.run(f"Say {hostile}")["answer_html"]).body
    assert {node.tag for node in page.css("body *")} == {"p", "a", "table", "thead", "tbody", "tr", "th", "td"}
    assert {link.attributes["href"][:21] for link in page.css("a")} == {"https://site.example/"}
    assert {name for node in page.css("*") for name in node.attributes} == {"href", "title", "rel", "target", "align"}
    assert "<script>alert(1)</script>" in page.text()


def test_the_token_reaches_no_tool_model_or_log(office):
    secret = unique()
    assert office.run("Environment now")["answer"] == "No token."
    assert office.run(f"Say {secret} {TOKEN}")["answer"] == f"{secret} [API key]"
    log = office.log()
    assert {"started", "request", "run"} <= {line["event"] for line in log}
    assert TOKEN not in str(log)
    assert secret not in str(log)


@pytest.mark.parametrize("wrong", [{"token": ""}, {"budget": Budget(calls=9), "ceiling": Budget(calls=5)}])
def test_unsafe_settings_are_refused(wrong, tmp_path):
    with pytest.raises(UsageError):
        create_app(build(), **{"store": tmp_path / "runs.db", "token": TOKEN} | wrong)


def test_a_port_that_is_taken_is_explained(office, tmp_path):
    command = [sys.executable, *SERVE, "--port", str(office.base_url.port)]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "Pass another --port" in ended.stderr
