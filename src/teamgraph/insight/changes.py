"""From what a user wants to try to the playback that tries it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.insight.roster import agents_in, everyone
from teamgraph.members.member import Member
from teamgraph.names import identifier, matching
from teamgraph.runs.recording import Recording, is_opaque
from teamgraph.runs.requests import Json
from teamgraph.runs.spans import Span
from teamgraph.runs.trace import Trace
from teamgraph.teams.steps import BadPlan, written_out

Target = str | int


def member_to_change(team: Member, name: str, *, instructions: bool) -> str:
    members = {member.name: member for member in everyone(team)}
    if not (found := matching(name, members)):
        raise UsageError(f'There is no member "{name}". Members: {", ".join(members)}.')
    member = members[found]
    if member.kind in ("function", "graph") or (instructions and not hasattr(member, "instructions")):
        raise UsageError(
            f"{found} is a {member.kind}, which has no {'instructions' if instructions else 'model'} to change."
        )
    return found


def checked_live(team: Member, names: Sequence[str]) -> list[str]:
    known = [member.name for member in everyone(team) if member.kind in ("function", "graph")]
    for agent in agents_in(team):
        known += [tool.name for tool in agent.tools]
        known += [tool.name for each in agent.middleware for tool in getattr(each, "tools", ())]
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in known]:
        choices = ", ".join(dict.fromkeys(known)) or "none"
        raise UsageError(f'"{unknown[0]}" is not a tool, function or graph of the team. It has: {choices}.')
    return names


def same_tools(team: Member) -> dict[str, list[list[str]]]:
    """So that a call is not made again by another agent that holds the very same tool."""
    holders: dict[tuple[str, int], list[str]] = defaultdict(list)
    for agent in agents_in(team):
        for tool in agent.tools:
            holders[tool.identity].append(agent.name)
    groups: dict[str, list[list[str]]] = defaultdict(list)
    for (name, _), agents in holders.items():
        if len(agents) > 1:
            groups[name].append(agents)
    return dict(groups)


def the_one(option: str, given: Mapping[Target, str]) -> tuple[Target, str]:
    if not isinstance(given, Mapping) or len(given) != 1 or not isinstance(next(iter(given.values())), str):
        raise UsageError(f'`{option}` takes one step and its new value, such as {{"r1": "…"}}.')
    return next(iter(given.items()))


def work_named(trace: Trace, target: Target) -> Span:
    """By its number in the trace, its step's id, or its member's name."""
    works = [span for span in trace.spans[1:] if span.kind == "member"]
    number = f"#{target}" if isinstance(target, int) else target
    found = [span for span in works if number in (f"#{span.number}", span.step)]
    found = found or [span for span in works if matching(target, [span.name])]
    if len(found) != 1:
        listed = ", ".join(map(repr, (found or works)[:30])) or "none"
        fault = f"names {len(found)} pieces of work" if found else "is no step or member of this run"
        raise UsageError(f'"{target}" {fault}. Name one by its number: {listed}.')
    if holder := next(filter(is_opaque, found[0].around()), None):
        raise UsageError(f"{found[0]!r} worked inside {holder!r}, which a replay takes from the record as a whole.")
    return found[0]


def new_result(trace: Trace, work: Span, text: str) -> Json:
    def place(span: Span) -> Json:
        return {"path": list(span.start.path), "step": span.start.step, "task": span.start.data["task"]}

    alike = [span for span in trace.spans if span.kind == "member" and place(span) == place(work)]
    return place(work) | {"nth": alike.index(work), "text": text, "failed": bool(work.error)}


def rerouted(recording: Recording, work: Span, member: str) -> Recording:
    """The recording, with the reply that chose this work's member choosing another."""
    team = next(span for span in work.around() if span.kind == "member")
    turns = [each for each in team.of_kind("member") if each.number < work.number]
    # In a network or a workflow, whoever worked before made the choice.
    leads = team.start.data["member"] in ("supervisor", "agent")
    choosers = team.of_kind("model") if leads else [span for turn in turns for span in turn.walk()]
    numbers = {span.number for span in choosers if span.number < work.number}
    for index, call in reversed(list(enumerate(recording.calls))):
        if call["n"] in numbers and "reply" in call and (reply := _choosing(call, work, member)):
            calls = [*recording.calls[:index], call | {"reply": reply}, *recording.calls[index + 1 :]]
            return replace(recording, calls=calls)
    raise UsageError(f"No model chose {work!r}: code or a fixed order did. Change the team, and replay that.")


def _choosing(call: Json, work: Span, member: str) -> Json | None:
    reply = deepcopy(call["reply"])
    tools = {tool["name"]: tool.get("parameters", {}).get("properties", {}) for tool in call["tools"]}
    for made in reply.get("tool_calls", ()):
        if choice := _choice_in(made, tools, work):
            holder, key, choices = choice
            if not (chosen := matching(member, choices) or matching(identifier(member), choices)):
                raise UsageError(f'"{member}" could not have been chosen there. The choices: {", ".join(choices)}.')
            holder[key] = chosen
            if not isinstance(reply["content"], str):  # Some providers keep a copy of the call there.
                reply["content"] = [each for each in reply["content"] if each.get("type") in ("text", "thinking")] or ""
            edited: Json = reply
            return edited
    return None


def _choice_in(made: Json, tools: dict[str, Any], work: Span) -> tuple[Json, str, list[str]] | None:
    """Where a tool call names the work's member, and what else could stand there."""
    args, offered = made["args"], tools.get(made["name"], {})
    if work.parent and work.parent.kind == "tool":
        is_it = work.parent.start.span.endswith(f"/{made['id']}")
        is_it |= made["name"] == work.parent.name and args == work.parent.start.data["args"]
        return (made, "name", [name for name in tools if tools[name].keys() == offered.keys()]) if is_it else None
    if work.step:
        with suppress(BadPlan):
            steps, _ = written_out(args if made["name"] == "delegate" else {}, {})
            if work.step in (ids := [step.id for step in steps]):
                if any(each.get("for_each") for each in args["steps"]):  # Only this item goes to another member.
                    args["steps"] = [vars(step) for step in steps]
                choices = offered["steps"]["items"]["properties"]["agent"]["enum"]
                return args["steps"][ids.index(work.step)], "agent", choices
        return None
    key = {"handoff": "to", "answer": "next"}.get(made["name"], "")
    return (args, key, offered[key]["enum"]) if key in offered and matching(args.get(key), [work.name]) else None
