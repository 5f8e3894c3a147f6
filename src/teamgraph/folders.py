"""Where teamgraph keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder in the cache, for the owner alone: indexes hold the text of private documents."""
    folder = Path(os.environ.get("TEAMGRAPH_CACHE") or user_cache_path("teamgraph")).expanduser() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
