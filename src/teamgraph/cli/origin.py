"""Which team the command line means. It is stored with the run, so that `resume` can build the same one."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.cli.output import say
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from teamgraph.documents import Documents
    from teamgraph.members.member import Member

_MOST_SKIPPED_SHOWN = 20


@dataclass(frozen=True)
class Origin:
    team: str | None
    docs: str | None
    web: bool
    model: str | None
    default_model: str | None
    folder: str
    """What relative paths and module names are relative to."""

    @classmethod
    def given(cls, team: str | None, docs: str | None, web: bool, model: str | None) -> "Origin":
        if team is None and docs is None and not web:
            raise UsageError(
                "Pass --docs FOLDER to answer from your documents, or --team FILE.yaml to run your own team."
            )
        if team is not None and (docs is not None or web):
            raise UsageError("--docs and --web are for the built-in team. With --team, give your agents those tools.")
        if docs == "":
            raise UsageError("--docs is empty. Pass a file or a folder.")
        return cls(team, docs, web, model, os.environ.get("TEAMGRAPH_MODEL"), str(Path.cwd()))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def build(self) -> "Member":
        # A resumed run keeps its model, whatever the environment says by now.
        os.environ["TEAMGRAPH_MODEL"] = self.model or self.default_model or ""
        if self.team is None:
            documents = open_documents(self._path(self.docs or ""))
            from teamgraph.research import research_team

            return research_team(documents)
        from teamgraph.members.adopt import adopted
        from teamgraph.teamfile import import_object, load_team

        if self.team.lower().endswith((".yaml", ".yml")) or self._path(self.team).is_file():
            if self.team.endswith(".py"):
                raise UsageError(f"Say which object in {self.team} is the team, as in {self.team}:team.")
            member = load_team(self._path(self.team))
        else:
            member = adopted(import_object(self.team, Path(self.folder)))
        member.model = self.model or member.model
        return member

    def _path(self, given: str) -> Path:
        path = Path(given).expanduser()
        return path if Path(self.folder) == Path.cwd() else Path(self.folder, path)


def open_documents(path: str | Path) -> "Documents":
    from teamgraph.documents import Documents

    documents = Documents(path)
    for name, cause in list(documents.skipped.items())[:_MOST_SKIPPED_SHOWN]:
        say(f"Skipped {name}: {cause}", style="yellow")
    if (more := len(documents.skipped) - _MOST_SKIPPED_SHOWN) > 0:
        say(f"Skipped {more:,} more files.", style="yellow")
    return documents
