"""The bodies of the native API, for validation and for its OpenAPI description."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from teamgraph.documents import Source
from teamgraph.insight.diagnosis import Finding
from teamgraph.runs.budget import Budget
from teamgraph.runs.calls import Withheld
from teamgraph.runs.pending import Pending
from teamgraph.runs.result import Status
from teamgraph.runs.runner import LONGEST_THREAD_NAME

Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=0, le=10**9)]
Thread = Annotated[str, Field(min_length=1, max_length=LONGEST_THREAD_NAME)]
Json = dict[str, Any]


class _Request(BaseModel):
    # A client that names a model or a file is told that it cannot, and is not left to think that it has.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class BudgetChange(_Request):
    """The limits to change, each a new total. `null` lifts one, if the server's ceiling has none."""

    calls: Count | None = None
    tokens: Count | None = None
    cost: Amount | None = None
    seconds: Amount | None = None
    depth: Count = Budget.depth
    parallel: Annotated[Count, Field(ge=1)] = Budget.parallel


class NewRun(_Request):
    task: Annotated[str, Field(min_length=1)]
    thread: Thread | None = None
    budget: BudgetChange | None = None


class Decision(_Request):
    id: str
    kind: Literal["approve", "edit", "reject", "reply"]
    value: JsonValue = Field(None, description="The changed arguments, the reason for rejecting, or the reply.")


class Resume(_Request):
    decisions: list[Decision] = []
    budget: BudgetChange | None = None


class Team(BaseModel):
    name: str
    description: str
    kind: str
    svg: str
    budget: Budget
    ceiling: Budget


class Usage(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class RunSummary(BaseModel):
    id: str
    thread: str
    task: str
    status: Status
    reason: str | None
    created: datetime
    pending: list[Pending]


class Runs(BaseModel):
    runs: list[RunSummary]


class Run(RunSummary):
    answer: str | None
    answer_html: str | None
    output: Any
    sources: list[Source]
    usage: Usage
    budget: Budget
    spent: Json | None = Field(description="The `name` and `limit` of the part of the budget that paused it.")


class Span(BaseModel):
    number: int
    parent: int | None
    kind: Literal["member", "tool", "model"]
    name: str
    path: list[str]
    step: str | None
    began: float
    ended: float
    finished: bool
    error: str | None
    cost: float | None


class Trace(BaseModel):
    seconds: float
    agents: dict[str, Json]
    critical_path: list[int]
    events: list[Json]
    earlier: list[Json]
    findings: list[Finding]
    spans: list[Span]


class Call(BaseModel):
    number: int
    path: list[str]
    agent: str
    model: str
    messages: list[Json]
    tools: list[Json]
    reply: Json | None
    withheld: list[Withheld]
    usage: Usage
    cost: float | None
    seconds: float
    error: str | None


class Fault(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None


class Error(BaseModel):
    error: Fault
