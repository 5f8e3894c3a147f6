"""Python objects named by `module:name` or `path/file.py:name`."""

import hashlib
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.teamfile.places import nearest

_importing = threading.RLock()


def import_object(path: str, folder: str | os.PathLike[str] = ".") -> Any:
    """Files are relative to `folder`, and modules are looked for there first."""
    source, _, name = path.strip().rpartition(":")
    is_file = source.endswith(".py") and source.isprintable()
    if not _is_dotted(name) or not (is_file or _is_dotted(source)):
        raise UsageError(f'"{path}" is not an import path. Write "module:name" or "path/file.py:name".')
    base = Path(os.path.realpath(folder))
    file = Path(os.path.realpath(base / os.path.expanduser(source))) if is_file else None  # noqa: PTH111
    if file and not file.is_file():
        raise UsageError(f"There is no file {file}. Paths are relative to {base}.")
    try:
        with _importing:
            invalidate_caches()
            found: Any = _from_file(file) if file else _from_module(source, base)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{source}.".startswith(f"{error.name}."):
            raise UsageError(f'There is no module "{source}" in {base} or among the installed packages.') from None
        raise UsageError(redacted(f"Importing {source} failed{_cause(error)}")) from error
    for part in name.split("."):
        if not hasattr(found, part):
            public = [each for each in dir(found) if not each.startswith("_")]
            raise UsageError(f'{source} has no "{name}". {nearest(part, public) or "Define it there."}'.strip())
        found = getattr(found, part)
    return found


def _is_dotted(name: str) -> bool:
    return all(part.replace("-", "_").isidentifier() for part in name.split("."))


def _from_module(name: str, folder: Path) -> ModuleType:
    top, dot, rest = name.partition(".")
    local = PathFinder.find_spec(top, [str(folder)])
    if local and local.origin:
        top = _from_file(Path(local.origin)).__name__
    with _searching(folder):
        return import_module(top + dot + rest)


def _from_file(file: Path) -> ModuleType:
    """A file keeps its usual module name, unless that is taken: two teams may each have a tools.py."""
    home = file.parent if file.stem == "__init__" else file.with_suffix("")
    name = f"_teamgraph_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
    if name not in sys.modules and "." not in home.name and _origin(home.name) in (None, file):
        name = home.name
    if name in sys.modules:
        return sys.modules[name]
    spec: Any = spec_from_file_location(name, file)
    module = sys.modules[name] = module_from_spec(spec)
    try:
        with _searching(home.parent):
            spec.loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module


def _origin(name: str) -> Path | None:
    """The file that `import name` would give now."""
    if name in sys.modules:
        return Path(getattr(sys.modules[name], "__file__", None) or name).resolve()
    spec: ModuleSpec | None = find_spec(name)
    return Path(spec.origin or name).resolve() if spec else None


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """The folder comes first while its code loads. It stays last, for imports inside functions."""
    entry = str(folder)
    if entry not in sys.path:
        sys.path.append(entry)
    sys.path.insert(0, entry)
    try:
        yield
    finally:
        sys.path.remove(entry)


def _cause(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f" at {error.filename}, line {error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    last = next((frame for frame in reversed(frames) if frame.name == "<module>"), None)
    where = f" at {last.filename}, line {last.lineno}" if last else ""
    return f"{where}: {type(error).__name__}: {error}"
