"""A server beside other programs: in their app, and on their store."""

import pytest
from fastapi import FastAPI
from fastmcp import Client

from teamgraph import Agent, Store, Supervisor
from teamgraph.testing import ScriptedModel
from tests.serve.servers import TOKEN, in_thread
from tests.serve.teams import build


@pytest.mark.parametrize("with_lifespan", [True, False])
async def test_the_app_is_mounted_in_another(office_app, with_lifespan):
    with in_thread(office_app()) as client:
        left = client.holding("gate")
    client.release("gate")
    team = office_app()
    own = FastAPI(lifespan=team.lifespan if with_lifespan else None)
    own.get("/hello")(lambda: "Hello.")
    own.mount("/teams/office", team)
    with in_thread(own, "/teams/office") as client:
        assert client.stopped(left)["answer"] == "Released."
        chat = client.post(
            "/v1/chat/completions", json={"model": "office", "messages": [{"role": "user", "content": "Pay it"}]}
        )
        assert f"console at {client.url}/ " in chat.json()["choices"][0]["message"]["content"]
        async with Client(f"{client.url}/mcp", auth=TOKEN) as mcp:
            assert f"console at {client.url}/ " in (await mcp.call_tool("ask", {"task": "Pay it"})).content[0].text
        del client.headers["Authorization"]
        assert client.get(client.url, follow_redirects=True).headers["content-type"].startswith("text/html")
        assert client.get("/api/runs").status_code == 401
        assert client.get(client.url.replace("/teams/office", "/hello")).json() == "Hello."


def test_a_server_shows_changes_and_recovers_only_its_own_runs(office_app):
    from_python = build().run("Pay privately", thread="private", store="runs.db")
    with in_thread(office_app()) as client:
        left = client.holding("gate", thread="left")
    client.release("gate")
    namesake = Supervisor([Agent("other")], name="office", model=ScriptedModel(lambda request: "Mine."))
    with in_thread(office_app(namesake)) as client:
        own = client.run("Hello.")["id"]
        assert [run["id"] for run in client.runs()] == [own]
        for run, thread in ((from_python.id, "private"), (left, "left")):
            for path in ("", "/events", "/trace", "/calls/3"):
                assert client.get(f"/api/runs/{run}{path}").status_code == 404
            for path in ("/resume", "/cancel"):
                assert client.post(f"/api/runs/{run}{path}").status_code == 404
            assert client.post("/api/runs", json={"task": "Recall", "thread": thread}).status_code == 409
    assert [Store("runs.db").summary(run).status for run in (from_python.id, left)] == ["paused", "queued"]


def test_a_second_server_of_the_same_team_streams_a_run_and_does_not_repeat_it(office, office_app):
    run = office.holding("twice")
    name = office.log()[0]["name"]
    with in_thread(office_app(name=name, store=office.folder / "runs.db")) as second, second.following(run) as stream:
        office.release("twice")
        assert [event["data"]["text"] for event in stream if event["kind"] == "answer"] == ["Released."]
    assert office.deeds("twice") == ["prepared", "holding"]


def test_the_context_reaches_every_run(office_app):
    def greet(task, context):
        return context["greeting"]

    with in_thread(office_app(greet, context={"greeting": "Hello."})) as client:
        assert client.run("Greet.")["answer"] == "Hello."
