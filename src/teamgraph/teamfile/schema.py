"""What a team file may hold. The docstrings are what editors show."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, Union

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticCustomError

from teamgraph.teamfile.places import choices, nearest

MEMBER_KINDS = ("agent", "supervisor", "network", "workflow", "import")
TOOL_KINDS = ("documents", "mcp", *MEMBER_KINDS)

_MODEL = re.compile(r"(?i:local)(:.*)?|.+@https?://.+|[\w-]+:(?!//).+")


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = [info.alias or name for name, info in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                message = f'"{key}" is not a key here. {choices(key, known, "Keys")}'
                if key in TOOL_KINDS and any(kind in given for kind in known if kind in TOOL_KINDS):
                    message = f'"{key}" starts another entry. Put "- " before it, in a list of members or tools.'
                raise PydanticCustomError("key", "{message}", {"key": key, "message": message})
        return given


def _either(pick: Callable[[Any], str | None], error: str, **forms: Any) -> Any:
    """A union whose form is picked first, so that only that form's faults are reported."""
    tagged: Any = tuple(Annotated[form, Tag(f"<{tag}>")] for tag, form in forms.items())
    picker = Discriminator(lambda given: f"<{pick(given)}>", custom_error_type=error, custom_error_message=error)
    return Annotated[Union[tagged], picker]  # noqa: UP007  The forms are not known until it is called.


def _form(given: Any) -> str:
    """A mapping's form is named by one of its keys."""
    if isinstance(given, dict):
        return next((key for key in given if key in TOOL_KINDS), "mapping")
    return "list" if isinstance(given, list) else "text" if isinstance(given, str) else "empty"


def _short_form(key: str, text: Any, spec: type[Spec]) -> Any:
    """Text that stands for a mapping with this one key."""
    expand = BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given, text | spec)
    return Annotated[spec, expand]


def _model_name(name: str) -> str:
    if not _MODEL.fullmatch(name):
        raise ValueError(f'"{name}" does not name a model. Write "provider:name", "NAME@URL" or "local".')
    return name


class Import(Spec):
    """A Python object."""

    path: str = Field(alias="import")
    """`module:name` or `path/file.py:name`, relative to this file."""


def _or_import(plain: Any) -> Any:
    return _either(lambda given: "code" if isinstance(given, dict) else "plain", "value", plain=plain, code=Import)


Text = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Text], BeforeValidator(lambda one: [one] if isinstance(one, str) else one, list[str] | str)]
# An editor reads 8080 as a number, and should not object.
Scalar = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Seconds = Annotated[float, Field(gt=0, le=1_000_000)]
FieldType = Literal["str", "int", "float", "bool", "dict", "list", "list[str]", "list[int]", "list[float]"]


class Declaration(Spec):
    """One field of typed input, typed output or state."""

    type: FieldType = "str"
    description: str | None = None
    choices: list[Scalar] | None = Field(None, min_length=1)
    """The values that it, or each of its items, may have."""
    fields: dict[str, DeclarationForm] | None = Field(None, min_length=1)
    """The fields of a `dict`, or of each item of a `list`."""
    default: Any = None
    """With no default, the field is required. `null` makes it optional."""
    reducer: str | None = None
    """In `state`, how an update joins the value: `append`, `add`, `merge`, `max`, `min`, `last`, or an import path."""


DeclarationForm: Any = _short_form("type", FieldType, Declaration)
ImportForm: Any = _short_form("import", str, Import)
Fields: Any = _either(
    lambda given: "code" if isinstance(given, str) or (isinstance(given, dict) and "import" in given) else "fields",
    "value",
    code=ImportForm,
    fields=Annotated[dict[str, DeclarationForm], Field(min_length=1)],
)
ModelForm: Any = _or_import(Annotated[str, AfterValidator(_model_name)])
ShareForm: Any = _or_import(Literal["results", "full"])
InstructionsForm: Any = _or_import(str)
BranchForm: Any = _or_import(Names)


class MemberSpec(Spec):
    description: str = ""
    """Tells others when to call on it."""
    share: ShareForm | None = None
    """How much it sees of others' work. The default is its team's."""
    input: Fields | None = None
    """The arguments of a member that is a tool. The default is one `task`."""
    output: Fields | None = None
    """The fields of a typed result, or the import path of a Pydantic class."""
    state: Fields | None = None
    """The fields of the state that it and its members share, or the import path of a class."""


class ImportedSpec(MemberSpec, Import):
    """A function, a compiled graph, an agent or a team from Python code. Under `tools`, also a tool or a list."""

    name: Text | None = None
    convert_input: str | None = None
    """The import path of a function that makes a graph's input from the task."""
    convert_output: str | None = None
    """The import path of a function that takes the result from a graph's final state."""


class ModelledSpec(MemberSpec):
    model: ModelForm | None = None
    """`provider:name`, `NAME@URL` or `local`. The default is its team's."""


class InstructedSpec(ModelledSpec):
    instructions: InstructionsForm = ""
    """How to work: text, or a function of the state."""
    middleware: list[ImportForm] = []
    """LangChain agent middleware."""


class AgentSpec(InstructedSpec):
    """A model with instructions and tools."""

    name: Text = Field(alias="agent")
    """The agent's name."""
    tools: list[ToolForm] = []
    approve: Names = []
    """The tools that need a person's consent."""
    handoffs: Names = []
    """Members of enclosing networks and workflows that it may hand control to."""
    tool_timeout: Seconds | None = 300
    """Seconds for each tool call."""


class SupervisorSpec(InstructedSpec):
    """A model that plans steps for its members."""

    name: Text = Field(alias="supervisor")
    """The team's name."""
    members: list[MemberForm] = Field(min_length=1)
    stepwise: bool = False
    """Assign one step at a time, and decide again after each."""
    approve_plan: bool = False
    """Pause so that a person can approve each plan."""


class NetworkSpec(ModelledSpec):
    """Peers that answer, or hand over to one another."""

    name: Text = Field(alias="network")
    """The team's name."""
    members: list[MemberForm] = Field(min_length=1)
    start: Text | None = None
    """Who gets the first message. The default is the first member."""
    routes: dict[str, Names] = {}
    """Whom each member may hand over to. One that is left out may hand over to anyone."""


class Parallel(Spec):
    """Members that run at the same time."""

    parallel: list[MemberForm] = Field(min_length=1)


class WorkflowSpec(ModelledSpec):
    """Stages in a fixed order."""

    name: Text = Field(alias="workflow")
    """The team's name."""
    stages: list[StageForm] = Field(min_length=1)
    branches: dict[str, BranchForm] = {}
    """A member's successors: names for its model to pick from, or a function that picks. `END` ends the workflow."""
    max_rounds: int = Field(5, ge=1)
    """A stage that is due more often than this pauses the run."""
    answer: Text | None = None
    """The member whose latest result is the answer. The default is the last that ran."""


class DocumentsSpec(Spec):
    """A tool that searches documents."""

    documents: Text
    """A folder or a file, relative to this file."""
    name: Text = "search_documents"
    description: str | None = None


class Server(Spec):
    """Either `command` or `url`. `${NAME}` in a value is read from the environment."""

    command: Text | None = None
    """A program that speaks MCP on its standard input and output. It runs in this file's folder."""
    args: list[Scalar] = []
    env: dict[str, Scalar] = {}
    url: Text | None = None
    """The address of a streamable HTTP server."""
    headers: dict[str, Scalar] = {}
    timeout: Seconds = 60
    """Seconds to connect and list its tools."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        mixed = (self.command or self.args or self.env) and (self.url or self.headers)
        if mixed or not (self.command or self.url):
            raise ValueError('An MCP server has either "command", with "args" and "env", or "url", with "headers".')
        return self


class McpSpec(Spec):
    """The tools of an MCP server."""

    mcp: Server
    only: Names | None = None
    """The tools to take. The default is all."""
    prefix: str = ""
    """Goes before each tool's name, to tell two servers' tools apart."""


def _tool_form(given: Any) -> str:
    if isinstance(given, str) and ":" not in given:
        return "web" if given == "web" else "unknown"
    return _member_form(given)


def _member_form(given: Any) -> str:
    if isinstance(given, dict) and "parallel" in given:
        return "parallel"
    return "import" if isinstance(given, str) and ":" in given else _form(given)


def unknown_form(noun: str, given: Any) -> tuple[str | None, str]:
    """For an entry of no known form: the key that is to blame, if any, and what to write."""
    kinds = {"member": MEMBER_KINDS, "stage": (*MEMBER_KINDS, "parallel"), "tool": TOOL_KINDS}[noun]
    rule = f'A {noun} has one of the keys {", ".join(kinds)}, as in "agent: writer".'
    if noun == "tool":
        rule = f'A tool is "web", an import path such as "tools.py:search", or has one of the keys {", ".join(kinds)}.'
    for key in given if isinstance(given, dict) else ():
        if guess := nearest(key, kinds):
            return key, f'"{key}" is not a kind of {noun}. {guess}{rule}'
    if isinstance(given, str) and "：" in given:
        rule += ' Write a plain ":" and a space in place of "：".'
    return None, rule


_MEMBERS = {
    "agent": AgentSpec,
    "supervisor": SupervisorSpec,
    "network": NetworkSpec,
    "workflow": WorkflowSpec,
    "import": _short_form("import", str, ImportedSpec),
}
MemberForm: Any = _either(_member_form, "member", **_MEMBERS)
StageForm: Any = _either(_member_form, "stage", parallel=Parallel, **_MEMBERS)
ToolForm: Any = _either(_tool_form, "tool", web=Literal["web"], documents=DocumentsSpec, mcp=McpSpec, **_MEMBERS)
# A whole file that is only text is a mistake, not an import path.
TEAM: TypeAdapter[MemberSpec] = TypeAdapter(_either(_form, "member", **_MEMBERS | {"import": ImportedSpec}))


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a team file, for editors."""
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "teamgraph team file"}
    return heading | TEAM.json_schema(schema_generator=_ForEditors)


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        # Forms overlap, as "web" does with an import path, and `oneOf` would refuse what fits two.
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}
