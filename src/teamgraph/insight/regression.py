"""A recording as a test."""

import os
import re
from collections.abc import Sequence
from difflib import unified_diff

from langchain_core.language_models import FakeListChatModel

from teamgraph.errors import RunFailed
from teamgraph.insight.changes import checked_live
from teamgraph.insight.recording_files import load_recording
from teamgraph.insight.whatif import replaying, start
from teamgraph.members.member import Member
from teamgraph.models.names import stand_in
from teamgraph.runs import background
from teamgraph.runs.budget import Budget
from teamgraph.runs.playback import Change, Playback
from teamgraph.runs.result import Result
from teamgraph.terminal import printable


def assert_replays(
    team: Member, path: str | os.PathLike[str], *, live: Sequence[str] = (), context: object = None
) -> Result:
    """Run the team on a recording, with no model and no key. Fails at the first request that differs.

    Tools, functions and graphs are not run either, except those named in `live`.
    """
    __tracebackhide__ = True
    recording = load_recording(path)
    # No call is real, but this limit also bounds handoffs.
    budget = Budget(calls=len(recording.calls) + 100, depth=recording.beginning["depth"])
    token = stand_in.set(FakeListChatModel(responses=[]))
    try:
        team.prepare()
        playback = Playback(recording, Change(strict=True, live=checked_live(team, live)))
        result = background.wait_for(start(replaying(team.runner(budget=budget, context=context), playback)))
    except RunFailed as failure:
        result = failure.result
    finally:
        stand_in.reset(token)
    if difference := _difference(result, playback):
        raise AssertionError(printable(f"{path}: {difference}"))
    return result


def _difference(result: Result, playback: Playback) -> str | None:
    if result.status != "done":
        return result.reason
    for call in playback.unused():
        what = "request" if "sent" in call else f"call of {call['tool']}" if "tool" in call else "work"
        return f"The recording has a {what} by {' › '.join(call['agent'])}, #{call['n']}, that no longer comes."
    recorded = playback.recording.answer or ""
    if _without_links(result.answer) != _without_links(recorded):
        lines = unified_diff(recorded.splitlines(), result.answer.splitlines(), "recorded", "now", lineterm="")
        return "\n".join(["Every request is the same, and the answer differs:", *lines])
    return None


def _without_links(answer: str) -> str:
    """A citation links to its file, which is in another folder on another machine."""
    return re.sub(r"\(file://[^)]*\)", "", answer)
