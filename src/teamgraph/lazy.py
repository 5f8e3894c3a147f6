"""Names that load on first use: LangChain takes seconds to import, and reading a store needs none of it."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from teamgraph.errors import UsageError


def lazy_names(package: str, modules: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A package's `__getattr__`, from the names that each of its modules gives."""
    homes = {name: module for module, names in modules.items() for name in names}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return load


def require_extra(extra: str, needed_by: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UsageError(f'{needed_by} needs the "{extra}" extra. In teamgraph\'s folder: pip install ".[{extra}]"')
