"""The Python objects that a team file names, each checked to be what its key needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from teamgraph.runs.state import fields_of
from teamgraph.teamfile.fields import declared_class
from teamgraph.teamfile.importing import import_object
from teamgraph.teamfile.places import Place
from teamgraph.teamfile.schema import Import


@dataclass(frozen=True)
class Code:
    """A value that is not an `Import` passes through these methods as it is."""

    folder: Path

    def named(self, path: str, place: Place) -> Any:
        with place.blamed():
            return import_object(path, self.folder)

    def instance(self, spec: Any, place: Place, kind: type, noun: str) -> Any:
        if isinstance(spec, Import) and not isinstance(spec := self.named(spec.path, place), kind):
            raise _misfit(spec, noun, place)
        return spec

    def function(self, spec: Any, place: Place, *, or_text: bool = False) -> Any:
        if not isinstance(spec, Import):
            return spec
        found = self.named(spec.path, place)
        if not (callable(found) or (or_text and isinstance(found, str))):
            raise _misfit(found, "text or a function" if or_text else "a function", place)
        return found

    def typed(self, title: str, spec: Any, place: Place) -> Any:
        """The class of "Input", "Output" or "State"."""
        if not isinstance(spec, Import):
            return spec and declared_class(title, spec, place, self.folder)
        found = self.named(spec.path, place)
        if not isinstance(found, type) or not (title == "State" or issubclass(found, BaseModel)):
            raise _misfit(found, "a class with fields" if title == "State" else "a Pydantic class", place)
        if title == "State":
            with place.blamed():
                fields_of(found)
        return found


def _misfit(found: Any, noun: str, place: Place) -> Exception:
    what = f"the class {found.__name__}" if isinstance(found, type) else f"a value of type {type(found).__name__}"
    return place.error(f"This should name {noun}, but it names {what}.")
