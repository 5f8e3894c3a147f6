"""Decisions on pending requests: asked for at a terminal, or read from options."""

import json
from collections.abc import Sequence

from teamgraph.cli.options import json_object
from teamgraph.cli.output import read_line, say
from teamgraph.errors import UsageError
from teamgraph.runs.pending import Decision, Pending

SHORT_ID = 8


def show(pending: Pending) -> None:
    """In full: nobody should approve what they cannot see."""
    say(f"[{pending.id[:SHORT_ID]}] {pending}", style="bold yellow")
    if pending.kind == "approval":
        say(json.dumps(pending.args, ensure_ascii=False, indent=2))


def ask(requests: Sequence[Pending]) -> list[Decision]:
    """Requests that are left for later get no decision."""
    decisions: list[Decision] = []
    try:
        for pending in requests:
            show(pending)
            decisions += filter(None, [_reply(pending) if pending.kind == "question" else _consent(pending)])
    except EOFError:
        say("")
    return decisions


def _reply(pending: Pending) -> Decision | None:
    text = read_line("Your reply (nothing, to reply later): ")
    return pending.reply(_reply_value(text)) if text.strip() else None


def _reply_value(text: str) -> object:
    """An object or a list is passed as data. Anything else is the text that was typed."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except ValueError:
        return text


def _consent(pending: Pending) -> Decision | None:
    while True:
        match read_line("[a]pprove, [e]dit, [r]eject or [l]ater? ").strip().lower():
            case "a" | "approve" | "y" | "yes":
                return pending.approve()
            case "r" | "reject" | "n" | "no":
                return pending.reject(read_line("Why (optional)? ").strip())
            case "l" | "later":
                return None
            case "e" | "edit":
                try:
                    if changes := json_object(read_line("The arguments to change, as JSON: "), "An edit"):
                        return pending.edit(changes)
                except UsageError as error:
                    say(str(error), style="red")


def from_options(requests: Sequence[Pending], **options: Sequence[str]) -> list[Decision]:
    """Each option is an id, or the start of one, then "=" and a value where it takes one."""
    decisions: list[Decision] = []
    for kind, texts in options.items():
        for name, _, value in (text.partition("=") for text in texts):
            pending = _named(name, requests)
            if kind == "edit":
                decisions.append(pending.edit(json_object(value or "nothing", "--edit ID=")))
            elif kind == "reply":
                decisions.append(pending.reply(_reply_value(value)))
            else:
                decisions.append(pending.approve() if kind == "approve" else pending.reject(value))
    return decisions


def _named(name: str, requests: Sequence[Pending]) -> Pending:
    found = [pending for pending in requests if len(name) >= 4 and pending.id.startswith(name)]
    if len(found) != 1:
        waiting = ", ".join(pending.id[:SHORT_ID] for pending in requests) or "none"
        raise UsageError(f"No request {name!r} is pending. Pending: {waiting}.")
    return found[0]
