"""Which team the command line means. It is stored with the run, so that `resume` can build the same one."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.cli.output import say
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from teamgraph.documents import Documents
    from teamgraph.members.member import Member
    from teamgraph.runs.store import RunSummary

_MOST_SKIPPED_SHOWN = 20


@dataclass(frozen=True)
class Origin:
    team: str | None
    docs: str | None
    web: bool
    model: str | None
    default_model: str | None
    folder: str
    """Where the run was started. It goes on there, so that relative paths, in tools too, keep their meaning."""

    @classmethod
    def given(cls, team: str | None, docs: str | None, web: bool, model: str | None) -> Origin:
        if team is None and docs is None and not web:
            raise UsageError(
                "Pass --docs FOLDER to answer from your documents, or --team FILE.yaml to run your own team."
            )
        if team is not None and (docs is not None or web):
            raise UsageError("--docs and --web are for the built-in team. With --team, give your agents those tools.")
        if docs == "":
            raise UsageError("--docs is empty. Pass a file or a folder.")
        return cls(team, docs, web, model, os.environ.get("TEAMGRAPH_MODEL"), str(Path.cwd()))

    @classmethod
    def of_run(cls, run: RunSummary, team: str | None) -> Origin:
        if team is None and run.origin is None:
            raise UsageError(f"Run {run.id} was started from Python. Say which team it was, with --team module:name.")
        models = {key: run.origin[key] for key in ("model", "default_model")} if run.origin else {}
        return replace(cls.given(team, None, False, None), **models) if team else cls(**run.origin or {})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def build(self) -> Member:
        try:
            os.chdir(self.folder)
        except OSError as error:
            raise UsageError(
                f"Cannot enter {self.folder}, where the run began: {error.strerror}. Pass --team."
            ) from None
        # A resumed run keeps its model, whatever the environment says by now.
        os.environ["TEAMGRAPH_MODEL"] = self.model or self.default_model or ""
        if self.team is None:
            documents = open_documents(Path(self.docs).expanduser()) if self.docs else None
            from teamgraph.research import research_team

            return research_team(documents, web=self.web)
        from teamgraph.members.adopt import adopted
        from teamgraph.teamfile import import_object, load_team

        if self.team.lower().endswith((".yaml", ".yml")) or Path(self.team).expanduser().is_file():
            if self.team.endswith(".py"):
                raise UsageError(f"Say which object in {self.team} is the team, as in {self.team}:team.")
            member = load_team(Path(self.team).expanduser())
        else:
            member = adopted(import_object(self.team, Path(self.folder)))
        member.model = self.model or member.model
        return member


def open_documents(path: str | Path) -> Documents:
    from teamgraph.documents import Documents

    documents = Documents(path)
    for name, cause in list(documents.skipped.items())[:_MOST_SKIPPED_SHOWN]:
        say(f"Skipped {name}: {cause}", style="yellow")
    if (more := len(documents.skipped) - _MOST_SKIPPED_SHOWN) > 0:
        say(f"Skipped {more:,} more files.", style="yellow")
    return documents
