"""From what the user names to a GGUF file on disk."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamgraph.errors import ModelError, UsageError
from teamgraph.models.hub import keep, prepared

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+)|/(.+\.gguf))?", re.ASCII)
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)
# Best balance of size and quality first.
_QUANTISATIONS = ("Q4_K_M", "Q4_K_S", "Q5_K_M", "Q4_0", "Q5_K_S", "Q6_K", "Q8_0", "MXFP4", "F16", "BF16")


@dataclass(frozen=True)
class Repository:
    name: str
    choice: str | None


def parse(source: str) -> Path | Repository:
    """Touches no network."""
    path = Path(source).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise UsageError(f"{source} is not a GGUF file.")
        # Not resolved: the other parts of a split model are found by this name, not by a link's target.
        return path.absolute()
    found = _REPOSITORY.fullmatch(source)
    if found and not found[1].endswith(".gguf") and not (found[3] and Path(found[1]).is_dir()):
        return Repository(found[1], found[2] or found[3])
    problem = "is a folder" if source and path.is_dir() else "does not exist"
    raise UsageError(
        f'The local model "{source}" {problem}. Give the path of a GGUF file, or a Hugging Face '
        'repository as "owner/name", "owner/name:Q4_K_M" or "owner/name/file.gguf".'
    )


def parameters_in_name(source: str) -> float | None:
    """The size that a name such as "Qwen3-8B" states. The largest counts: others are active sizes."""
    sizes = [
        int(experts or 1) * float(size) * (1e9 if unit in "bB" else 1e6)
        for experts, size, unit in _SIZE.findall(Path(source).name)
    ]
    return max(sizes, default=None)


def gguf_file(source: Path | Repository) -> Path:
    """The model's file, or the first of its parts; fetched and converted if this is its first use."""
    if isinstance(source, Path):
        return source

    def choose(listing: list[str]) -> list[str]:
        return _gguf_files(source, listing) or _safetensors_files(source, listing)

    def make(files: Mapping[str, Path], folder: Path) -> None:
        if all(name.endswith(".gguf") for name in files):
            keep(files, folder)
            return
        from teamgraph.models.local.convert import convert

        folder.mkdir()
        convert(source.name, files, folder / "Q8_0.gguf")

    return min(prepared(source.name, choose, make, version=f"1 {source.choice}").glob("*.gguf"))


def _gguf_files(source: Repository, listing: list[str]) -> list[str]:
    models: dict[str, list[str]] = {}
    for name in listing:
        if name.endswith(".gguf") and not re.search("mmproj|imatrix", name, re.IGNORECASE):
            models.setdefault(_PART.sub("", name), []).append(name)
    if not models:
        return []
    for wanted in [source.choice] if source.choice else _QUANTISATIONS:
        label = re.compile(rf"(^|[-._/]){re.escape(_PART.sub('', wanted))}($|[-./])", re.IGNORECASE)
        if matches := list(filter(label.search, models)):
            return models[min(matches, key=len)]
    if len(models) == 1 and not source.choice:
        return next(iter(models.values()))
    raise ModelError(
        f"{source.name} has no {source.choice or 'usual'} model. "
        f'Name one of its files as "{source.name}/FILE": {", ".join(models)}.'
    )


def _safetensors_files(source: Repository, listing: list[str]) -> list[str]:
    from teamgraph.models.local.convert import SETTINGS, TEMPLATE, check

    weights = [name for name in listing if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", name)]
    if not weights or not set(SETTINGS) <= set(listing):
        raise ModelError(
            f"{source.name} holds neither GGUF files nor a safetensors chat model. Name a GGUF repository."
        )
    if (source.choice or "Q8_0").upper() != "Q8_0":
        raise ModelError(f"{source.name} holds no GGUF files, and converts only to Q8_0. Name it alone.")
    settings = [name for name in (*SETTINGS, TEMPLATE) if name in listing]
    # The small files first, so that nobody downloads gigabytes only to be refused.
    folder = prepared(source.name, settings)
    check(source.name, {name: folder / name for name in settings})
    return settings + weights
