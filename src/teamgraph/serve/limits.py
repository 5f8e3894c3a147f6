"""What a server takes on, and how much a client may let a run spend."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.runs.budget import Budget
from teamgraph.serve.refusals import Refusal


@dataclass(frozen=True, kw_only=True)
class Limits:
    running: int = 200
    """Runs at work at once."""
    queued: int = 1000
    """Runs that may wait beyond those. More get 429."""
    body: int = 4 * 2**20
    """Bytes in a request. More get 413."""
    grace: float = 5
    """Seconds that runs get to finish when the server stops. The rest go on at its next start."""

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            least = int(name in ("running", "body"))
            if not isinstance(limit, int | float) or not limit >= least:
                raise UsageError(f"A server's limit `{name}` is {least} or more, not {limit!r}.")


def above(ceiling: Budget, limits: Mapping[str, Any]) -> str | None:
    """The name of a limit that passes the ceiling."""
    for name, limit in limits.items():
        if (most := getattr(ceiling, name)) is not None and (limit is None or limit > most):
            return name
    return None


def changed(budget: Budget, limits: Mapping[str, Any], ceiling: Budget) -> Budget:
    if name := above(ceiling, limits):
        most = getattr(ceiling, name)
        message = f"This server allows a run's {name} up to {most:,}. Its --ceiling option sets that."
        raise Refusal(403, message, code="above_ceiling", param=f"budget.{name}")
    return replace(budget, **limits)
