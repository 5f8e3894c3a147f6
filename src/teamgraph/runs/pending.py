"""What a paused run waits for, and the decisions that answer it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from teamgraph.errors import UsageError


@dataclass(frozen=True)
class Decision:
    """A person's answer to one pending request, for `resume`."""

    id: str
    kind: Literal["approve", "edit", "reject", "reply"]
    value: Any = None


@dataclass(frozen=True)
class Pending:
    """A tool call or plan that needs consent, or a question that was asked with LangGraph's `interrupt()`."""

    id: str
    agent: str
    tool: str | None
    args: dict[str, Any] = field(default_factory=dict)
    kind: Literal["approval", "question"] = "approval"
    question: Any = None
    note: str | None = None
    """Why it is asked a second time."""

    def approve(self) -> Decision:
        return self.checked(Decision(self.id, "approve"))

    def edit(self, args: dict[str, Any]) -> Decision:
        """Approve the call with these arguments changed."""
        return self.checked(Decision(self.id, "edit", args))

    def reject(self, reason: str = "") -> Decision:
        return self.checked(Decision(self.id, "reject", reason))

    def reply(self, value: Any) -> Decision:
        return self.checked(Decision(self.id, "reply", value))

    def checked(self, decision: Decision) -> Decision:
        if self.kind == "question" and decision.kind != "reply":
            raise UsageError(f"{self.agent} asked a question, so it takes a reply, not {decision.kind}.")
        if self.kind == "approval" and decision.kind not in ("approve", "edit", "reject"):
            raise UsageError(f"{self.agent}'s call of {self.tool} takes approve, edit or reject.")
        if decision.kind == "edit" and not isinstance(decision.value, dict):
            raise UsageError(f"An edit maps argument names to new values. {decision.value!r} does not.")
        return decision

    def __str__(self) -> str:
        if self.kind == "question":
            return f"{self.agent} asks: {self.question}"
        return f"{self.agent} needs approval for {self.tool}" + (f" ({self.note})" if self.note else "")
