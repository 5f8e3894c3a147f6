"""The peers' environments, in teamgraph's cache folder. Each holds exactly what its file in pins/ lists.

To renew one: uv pip compile --universal --python-version 3.14 --no-header --no-annotate, with the peer's packages.
"""

import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from teamgraph.folders import cache_folder

PINS = Path(__file__).with_name("pins")
ROOT = Path(__file__).parents[2]
NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


def uv(*arguments: str | Path) -> None:
    if not (find_spec("uv") or which("uv")):
        sys.exit("The peers are installed with uv. Get it with: pip install uv")
    command = [sys.executable, "-m", "uv"] if find_spec("uv") else ["uv"]
    if subprocess.run([*command, "--quiet", *arguments], stdout=sys.stderr).returncode:
        sys.exit("uv could not install a peer. Its message is above.")


@cache
def python_of(environment: str | None) -> Path:
    """With no name, the Python that runs this. Peers get the same version of it."""
    if not environment:
        return Path(sys.executable)
    folder = cache_folder("yardstick") / f"{environment}-{sys.implementation.cache_tag}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        print(f"Installing {environment} in {folder}", file=sys.stderr)
        uv("venv", "--clear", "--python", sys.executable, folder)
    uv("pip", "sync", "--python", python, PINS / f"{environment}.txt")
    return python


def variables(home: Path) -> dict[str, str]:
    """Contenders get none of the user's keys, proxies or tracing settings, and write only in `home`."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG", "SYSTEMROOT") if name in os.environ}
    folders = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(home))
    return kept | folders | NO_TELEMETRY | {"PYTHONPATH": str(ROOT), "OPENAI_API_KEY": "unused"}


def pinned(environment: str, package: str) -> str:
    pins = (line.split()[0].split("==") for line in (PINS / f"{environment}.txt").read_text().splitlines())
    return next(version for name, version in pins if name == package)
