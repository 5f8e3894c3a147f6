"""What a flawless model says next: the cheapest correct move that the tools on offer allow.

It writes nothing whose sources it was not shown in full, so a contender that loses a result delivers no report.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from benchmarks.yardstick import job

Call = tuple[str, dict[str, Any]]
Move = str | list[Call]
Tools = dict[str, dict[str, Any]]

LACKING = "I lack the findings."


def decide(body: dict[str, Any]) -> Move:
    messages = body["messages"]
    texts = [json.dumps(message.get("content")) for message in messages]
    turn = max((n for n, text in enumerate(texts) if job.REQUEST in text), default=0)
    seen, everything = "\n".join(texts[turn:]), "\n".join(texts)
    if "[role:lead]" not in everything:
        return researcher(seen) if "[role:researcher]" in everything else writer(seen)
    tools = {
        tool["function"]["name"]: tool["function"].get("parameters", {}).get("properties", {})
        for tool in body.get("tools") or []
    }
    if "steps" in tools.get("delegate", {}) and LACKING not in seen:
        repeats = job.LONGHAND not in everything and len(job.topics_in(texts[turn])) > 1
        steps = (short_plan if repeats and not job.builds_on(texts[turn]) else plan)(texts[turn])
        return [("delegate", {"reason": "Research, then write.", "steps": steps})]
    asked = [topic for task in tasks_in(messages[turn:]) for topic in re.findall(f"Research ({job.TOPIC})", task)]
    agent, tasks = next_tasks(texts[turn], seen, asked)
    if schema := body.get("response_format"):
        return route(agent, tasks, schema["json_schema"]["schema"]["properties"])
    if not agent:
        return answer(seen, tools)
    if agent == "writer" and job.NO_PASTING not in everything:
        found = [job.findings(topic) for topic in job.topics_in(texts[turn])]
        if any(text not in seen for text in found):
            return LACKING
        tasks = ["\n".join([task, *found]) for task in tasks]
    return hand_to(agent, tasks, tools)


def tasks_in(messages: list[dict[str, Any]]) -> Iterator[str]:
    """What the lead has asked for, in calls or in routes."""
    for message in messages:
        calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
        for text in [*calls, str(message.get("content"))]:
            given = json.loads(text) if text.startswith("{") and "for_each" in text else {"task": text}
            yield from job.in_full(given["task"], given.get("for_each"))


def researcher(seen: str) -> Move:
    assigned = re.findall(f"Research ({job.TOPIC})(?: from ({job.TOPIC}))?", seen)
    topic, earlier = assigned[-1] if assigned else ("", "")
    if earlier and job.findings(earlier) not in seen:
        return LACKING
    topics = [topic] if topic else job.topics_in(seen)
    if todo := [topic for topic in topics if job.search(topic) not in seen]:
        return [("search", {"query": topic}) for topic in todo]
    return "\n".join(map(job.findings, topics))


def writer(seen: str) -> Move:
    part = re.search(rf"Write ({job.TOPIC}) of (\d+)", seen)
    topics = [part[1]] if part else job.topics_in(seen)
    if not topics or any(job.findings(topic) not in seen for topic in topics):
        return LACKING
    return job.section(part[1], int(part[2])) if part else job.report()


def plan(question: str) -> list[dict[str, Any]]:
    ids, earlier = {topic: f"r{n}" for n, topic in enumerate(job.topics_in(question))}, job.builds_on(question)
    steps: list[dict[str, Any]] = []
    for topic, id in ids.items():
        step = {"id": id, "agent": "researcher", "task": job.research_task(topic, earlier.get(topic))}
        steps.append(step | ({"needs": [ids[earlier[topic]]]} if topic in earlier else {}))
    for n, task in enumerate(job.writing_tasks(question)):
        needs = [ids[topic] for topic in job.topics_in(task) or ids]
        steps.append({"id": f"w{n}", "agent": "writer", "task": task, "needs": needs, "final": True})
    return steps


def short_plan(question: str) -> list[dict[str, Any]]:
    research = job.in_short([job.research_task(topic) for topic in job.topics_in(question)])
    writing = job.in_short(job.writing_tasks(question))
    needs = ["r:{item}" if "for_each" in writing else "r"]
    return [
        {"id": "r", "agent": "researcher", **research},
        {"id": "w", "agent": "writer", **writing, "needs": needs, "final": True},
    ]


def next_tasks(question: str, seen: str, asked: list[str]) -> tuple[str | None, list[str]]:
    """For a lead that decides round by round: who works next, and on what."""
    if job.report() in seen or LACKING in seen:
        return None, []
    earlier = job.builds_on(question)
    todo = [topic for topic in job.topics_in(question) if topic not in asked and f"FINDINGS[{topic}]" not in seen]
    if ready := [topic for topic in todo if earlier.get(topic) not in todo]:
        return "researcher", [job.research_task(topic, earlier.get(topic)) for topic in ready]
    return "writer", job.writing_tasks(question)


def route(agent: str | None, tasks: list[str], fields: dict[str, Any]) -> Move:
    choice = {"next_worker": agent or "FINISH", "reasoning": "It is the next step.", "for_each": []}
    choice |= job.in_short(tasks) if tasks else {}
    return json.dumps({field: choice[field] for field in fields})


def answer(seen: str, tools: Tools) -> Move:
    if LACKING in seen:
        return LACKING
    return [("forward_message", {"from_agent": "writer"})] if "forward_message" in tools else job.report()


def hand_to(agent: str, tasks: list[str], tools: Tools) -> list[Call]:
    """Reach an agent through whichever kind of delegation tool the contender offers."""
    for name, fields in tools.items():
        if agent in name and "for_each" in fields:
            return [(name, job.in_short(tasks))]
        if agent in name:  # A bare handoff cannot name a task, so one is enough.
            return [(name, dict.fromkeys(fields, task)) for task in (tasks if fields else tasks[:1])]
    for name, fields in tools.items():
        for who, what in (("subagent_type", "description"), ("member_id", "task"), ("coworker", "task")):
            if who in fields and what in fields:
                rest = {"context": ""} if who == "coworker" else {}
                return [(name, {who: agent, what: task} | rest) for task in tasks]
    raise LookupError(f"No tool reaches the {agent}. Tools: {', '.join(tools)}.")
