"""One reader for each kind of file. Each is imported when a file first needs it."""

from importlib import import_module
from pathlib import Path

from teamgraph.documents.chunks import Unit, passages
from teamgraph.documents.passage import Passage

MAX_TEXT_MB = 20
MAX_PACKED_MB = 200

# By suffix: the module that reads it, and what its locations count.
READERS: dict[str, tuple[str, Unit]] = {
    ".md": ("markdown", "line"),
    ".markdown": ("markdown", "line"),
    ".txt": ("text", "line"),
    ".rst": ("rst", "line"),
    ".csv": ("table", "line"),
    ".tsv": ("table", "line"),
    ".html": ("html", "paragraph"),
    ".htm": ("html", "paragraph"),
    ".docx": ("word", "paragraph"),
    ".pdf": ("pdf", "page"),
}


class UnreadableError(Exception):
    """Its message says why, in words for the user."""


def read_file(folder: Path, path: str) -> list[Passage] | str:
    """The file's passages, or the cause of there being none."""
    file = folder / path
    # Sphinx publishes its sources as "name.rst.txt".
    suffix = ".rst" if path.endswith(".rst.txt") else file.suffix.lower()
    module, unit = READERS[suffix]
    read = import_module(f"{__name__}.{module}").read
    limit = MAX_PACKED_MB if suffix in (".pdf", ".docx") else MAX_TEXT_MB
    try:
        if not (size := file.stat().st_size):
            return "it is empty"
        if size > limit * 1_000_000:
            return f"it is larger than {limit} MB; split it into smaller files"
        found = list(passages(read(file.read_bytes()), path, unit))
        # A site's index pages hold only navigation, and nothing is wrong with them.
        return found if found or module == "html" else "it has no body text"
    except UnreadableError as error:
        return str(error)
    except OSError as error:
        return f"it could not be opened: {error.strerror or error}"
    except RecursionError:
        return "its markup is nested too deeply; look for tags that are never closed"
    except Exception as error:  # Parsers raise all sorts on damaged files, and the other files must go on.
        return f"it is damaged, or not really a {suffix} file ({error})"
