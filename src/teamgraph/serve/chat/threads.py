"""Finds the thread that a chat belongs to. Its client names none, and sends the whole conversation every time.

A conversation that this server has held goes on in its thread, with its state, tool calls and sources. One that
was edited, regenerated or begun elsewhere starts a new thread, from the messages that were sent.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from teamgraph.runs.conversation import Said, text_and_attachments
from teamgraph.serve.chat.request import ChatRequest
from teamgraph.serve.ledger import MOVING, waits_for_a_person
from teamgraph.serve.notices import run_paused_in
from teamgraph.serve.refusals import Refusal
from teamgraph.serve.service import Service, Submission
from teamgraph.store.queries import RunRow
from teamgraph.workers.naming import digest_of

GO_ON = "continue"
# Many conversations begin with the same words.
_MOST_CANDIDATES = 20


class _Overtaken(Exception):
    """The thread has gone on from there in another way."""


async def run_for(service: Service, request: ChatRequest, key: str | None) -> RunRow:
    """A new run, or the paused one that the message asks after."""
    instructions = request.instructions()
    *earlier, asked = _without_waiting(request.conversation())
    if waiting := await _run_asked_after(service, earlier, asked):
        return waiting
    digest = digest_of([request.user, instructions, *earlier, asked])
    new = Submission(asked["content"], key=key, digest=digest)
    before = digest_of([request.user, instructions, *earlier[:-1]])
    for row in await service.rows(_MOST_CANDIDATES, digest=before) if earlier else ():
        if _gave(row, earlier[-1]):
            with suppress(_Overtaken):
                return await service.start(replace(new, thread=row.thread), partial(_check_latest, row, digest))
    return await service.start(replace(new, history=[*instructions, *earlier]))


async def _run_asked_after(service: Service, earlier: Sequence[Said], asked: Said) -> RunRow | None:
    run = _pause_in(earlier[-1]) if earlier else None
    for row in await service.rows(1, id=run) if run else ():
        # A new run would close the one that waits, and so decide for it.
        if _says_go_on(asked) or waits_for_a_person(row):
            return row
        if row.status in MOVING:
            raise Refusal(409, f'Run {row.id} is going on. Send "{GO_ON}" for its answer first.', code="thread_busy")
    return None


def _without_waiting(conversation: Sequence[Said]) -> list[Said]:
    """A notice of a pause, and the message that only asked after that run, are no part of the thread."""
    kept: list[Said] = []
    for said in conversation:
        run = _pause_in(kept[-2]) if len(kept) > 1 and said["role"] == "assistant" else None
        if run and (_says_go_on(kept[-1]) or _pause_in(said) == run):
            del kept[-2:]
        kept.append(said)
    return kept


def _pause_in(said: Said) -> str | None:
    return run_paused_in(said["content"]) if said["role"] == "assistant" else None


def _says_go_on(said: Said) -> bool:
    return text_and_attachments(said["content"])[0].strip(' \n".!。').lower() in (GO_ON, "继续")


def _gave(row: RunRow, said: Said) -> bool:
    answer = row.turn["messages"][-1]["content"].strip() if row.turn and row.status == "done" else None
    return _pause_in(said) == row.id or said == {"role": "assistant", "content": answer}


def _check_latest(row: RunRow, digest: str, latest: RunRow) -> None:
    # A second try follows the failed first, so that the team is told what that one had already done.
    if latest.id != row.id and not (latest.digest == digest and latest.status in ("failed", "cancelled")):
        raise _Overtaken
