"""The nested, parallel team that `benchmarks.kills` kills, and the loopback server that plays its models.

The server, the tools and the approver all write to a journal, which knows nothing of teamgraph's own log.
"""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from teamgraph import Agent, Network, Supervisor, Workflow, idempotency_key

CALL_SECONDS = 0.02

PLAN = [
    {"id": "research", "agent": "lab", "task": "Look it up."},
    {"id": "bill", "agent": "billing", "task": "Pay for it."},
    {"id": "audit", "agent": "auditor", "task": "Check it."},
    {"id": "write", "agent": "writer", "task": "Report.", "needs": ["research", "bill", "audit"], "final": True},
]
# Each agent's rounds of tool calls. After the last, it answers with all that it was told.
ROUNDS: dict[str, list[list[tuple[str, dict[str, Any]]]]] = {
    "lead": [[("delegate", {"reason": "As planned.", "steps": PLAN})]],
    "left": [[("look", {"at": "a"}), ("look", {"at": "b"})], [("look", {"at": "c"})]],
    "right": [[("look", {"at": "d"})]],
    "desk": [[("handoff", {"to": "payer", "brief": "Pay 5."})]],
    "payer": [[("pay", {"amount": 5})]],
    "auditor": [[("clerk", {"task": "Count."})]],
    "clerk": [[("look", {"at": "e"})]],
}
# Every call, and those that wait for its result. "left 1" is that agent's first model call.
NEXT = {
    "lead 1": ["left 1", "right 1", "desk 1", "auditor 1"],
    "left 1": ["look a", "look b"], "look a": ["left 2"], "look b": ["left 2"], "left 2": ["look c"],
    "look c": ["left 3"], "left 3": ["merge"],
    "right 1": ["look d"], "look d": ["right 2"], "right 2": ["merge"],
    "merge": ["stamp"], "stamp": ["writer 1"],
    "desk 1": ["payer 1"], "payer 1": ["pay"], "pay": ["payer 2"], "payer 2": ["writer 1"],
    "auditor 1": ["clerk 1"], "clerk 1": ["look e"], "look e": ["clerk 2"], "clerk 2": ["auditor 2"],
    "auditor 2": ["writer 1"],
    "writer 1": ["answer"],
}  # fmt: skip


@dataclass(frozen=True)
class Journal:
    folder: Path
    life: int = 0
    """0 for the process that is killed, and 1 for the one that resumes."""

    def write(self, what: str, **facts: Any) -> None:
        with (self.folder / "journal").open("a") as file:
            file.write(json.dumps({"what": what, "life": self.life, "time": time.time(), **facts}) + "\n")

    def read(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / "journal").read_text().splitlines()]


def build(port: int, journal: Journal) -> Supervisor:
    def act(what: str) -> None:
        journal.write(what, key=idempotency_key())
        time.sleep(CALL_SECONDS)

    def look(at: str) -> str:
        act(f"look {at}")
        return f"found {at}"

    def pay(amount: int) -> str:
        act("pay")
        return f"paid {amount}"

    def merge(task: str) -> str:
        act("merge")
        return f"merged {task}"

    def stamp(task: str) -> str:
        act("stamp")
        return f"stamped {task}"

    def agent(name: str, *tools: Any, **settings: Any) -> Agent:
        return Agent(name, instructions=name, tools=tools, **settings)

    members = [
        Workflow([[agent("left", look), agent("right", look)], merge, stamp], name="lab"),
        Network([agent("desk"), agent("payer", pay, approve=[pay])], name="billing"),
        agent("auditor", agent("clerk", look).as_tool()),
        agent("writer"),
    ]
    model = f"{journal.folder.name}.{journal.life}@http://127.0.0.1:{port}/v1"
    return Supervisor(members, name="lead", instructions="lead", model=model)


def model_server(root: Path) -> ThreadingHTTPServer:
    """Speaks OpenAI's chat protocol. The model's name says which journal to write to."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(OSError, json.JSONDecodeError):  # The caller was killed.
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)))
                trial, life = request["model"].split(".")
                body = json.dumps(_completion(request["messages"], Journal(root / trial, int(life)))).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def _completion(messages: list[dict[str, Any]], journal: Journal) -> dict[str, Any]:
    name = messages[0]["content"].split()[0]
    done = sum(message["role"] == "assistant" for message in messages)
    journal.write(f"{name} {done + 1}")
    time.sleep(CALL_SECONDS)
    reply: dict[str, Any] = {"role": "assistant", "content": None}
    if done < len(rounds := ROUNDS.get(name, [])):
        # Like a real provider, it gives a repeated request new call ids.
        reply["tool_calls"] = [
            {"id": f"call_{time.time_ns()}_{n}", "type": "function", "function": {"name": tool, "arguments": text}}
            for n, (tool, text) in enumerate((tool, json.dumps(args)) for tool, args in rounds[done])
        ]
    else:
        told = [message["content"] for message in messages if message["role"] in ("user", "tool")]
        reply["content"] = f"{name} was told: {' | '.join(told)}"
    choice = {"index": 0, "message": reply, "finish_reason": "stop" if reply["content"] else "tool_calls"}
    return {"id": f"reply-{time.time_ns()}", "object": "chat.completion", "model": "mock", "choices": [choice]}
