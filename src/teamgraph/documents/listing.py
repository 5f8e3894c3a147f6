"""Which files of a folder are documents."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from teamgraph.documents.readers import READERS
from teamgraph.errors import UsageError

MAX_FILES = 100_000
MAX_TOTAL_GB = 5

# People take these for documents, so passing over them in silence would mislead.
_OTHER_DOCUMENTS = {".doc", ".rtf", ".odt", ".pages", ".epub", ".xls", ".xlsx", ".ods", ".ppt", ".pptx"}
_CLOCK_TICK_NS = 20_000_000

Rules = list[tuple[str, GitIgnoreSpec]]
"""Ignore files, outermost first, each with the folder that its patterns start from."""


@dataclass
class Listing:
    stamps: dict[str, str] = field(default_factory=dict)
    """For each document, what changes whenever it does. Empty if that cannot be told yet."""
    sizes: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many entries were passed over without being named, by cause."""
    entries: int = 0
    total_size: int = 0

    def add(self, path: str, status: os.stat_result) -> None:
        # A second write within one tick of the file system's clock would leave the same stamp.
        settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK_NS
        self.stamps[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if settled else ""
        self.sizes[path] = status.st_size
        self.total_size += status.st_size


def list_documents(root: Path) -> Listing:
    listing = Listing()
    if root.is_file():
        if root.suffix.lower() not in READERS:
            raise UsageError(f"{root} is not a kind of file that can be read. Kinds: {', '.join(READERS)}.")
        listing.add(root.name, root.stat())
        return listing
    if not root.is_dir():
        raise UsageError(f"There is no file or folder at {root} that you may open.")
    folders = [(str(root), "", _inherited_rules(root))]
    while folders:
        folder, prefix, rules = folders.pop()
        try:
            with os.scandir(folder) as found:
                entries = {entry.name: entry for entry in found}
        except OSError as error:
            listing.skipped[prefix or "."] = f"it could not be opened: {error.strerror}"
            continue
        if ".gitignore" in entries:
            rules = rules + _rules(Path(folder), ".gitignore")
        if "searchindex.js" in entries:
            entries.pop("_sources", None)  # A site built by Sphinx holds a second copy of every page there.
        for name, entry in entries.items():
            if _visit(listing, root, entry, prefix + name, rules):
                folders.append((entry.path, f"{prefix}{name}/", rules))
        if len(listing.stamps) > MAX_FILES or listing.total_size > MAX_TOTAL_GB * 10**9:
            raise UsageError(
                f"{root} holds more than {MAX_FILES:,} documents or {MAX_TOTAL_GB} GB of them. "
                "Pass a smaller folder, or list what to leave out in a .gitignore file."
            )
    return listing


def _visit(listing: Listing, root: Path, entry: os.DirEntry[str], path: str, rules: Rules) -> bool:
    """Record one entry, and say whether it is a folder to enter."""
    listing.entries += 1
    is_folder = entry.is_dir(follow_symlinks=False)
    suffix = entry.name[entry.name.rfind(".") :].lower()
    if entry.name.startswith((".", "~$")):  # Word keeps a "~$" file beside each open document.
        listing.left_out["hidden"] += 1
    elif rules and _ignored(entry.path + os.sep * is_folder, rules):
        listing.left_out["git-ignored"] += 1
    elif not path.isascii() and (readable := path.encode(errors="replace").decode()) != path:
        listing.skipped[readable] = "its name is not valid Unicode; rename it"
    elif entry.is_symlink():
        # What a link within the folder points to is read under its own name, if it may be read at all.
        target = Path(os.path.realpath(entry.path))
        if not target.is_relative_to(root) and (suffix in READERS or target.is_dir()):
            listing.skipped[path] = "it is a link that leaves the folder"
    elif is_folder:
        return True
    elif suffix in _OTHER_DOCUMENTS:
        listing.skipped[path] = f"{suffix} files cannot be read; save it as PDF, DOCX or CSV"
    elif suffix not in READERS or not entry.is_file():
        listing.left_out["of another kind"] += 1
    else:
        try:
            listing.add(path, entry.stat())
        except OSError as error:
            listing.skipped[path] = f"it could not be opened: {error.strerror}"
    return False


def _inherited_rules(root: Path) -> Rules:
    """What the enclosing repository ignores, unless that is the very folder that the user asked for."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if top is None:
        return []
    rules = _rules(top, ".git/info/exclude")
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules += _rules(folder, ".gitignore")
    return [] if root != top and _ignored(f"{root}{os.sep}", rules) else rules


def _rules(folder: Path, name: str) -> Rules:
    file = folder / name
    if not file.is_file():
        return []
    try:
        patterns = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return [(str(folder).rstrip(os.sep) + os.sep, GitIgnoreSpec.from_lines(patterns))]
    except (OSError, ValueError) as error:
        # Going on would read files that the user meant to keep out.
        raise UsageError(f"{file} cannot be used: {error}") from error


def _ignored(path: str, rules: Rules) -> bool:
    for folder, patterns in reversed(rules):
        if (verdict := patterns.check_file(path.removeprefix(folder)).include) is not None:
            return verdict
    return False
