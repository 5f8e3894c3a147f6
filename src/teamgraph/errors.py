"""Errors, split by whose mistake they are."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from teamgraph.runs.result import Result


class TeamgraphError(Exception):
    """The base of every error that teamgraph raises on purpose. Its message is written for users."""


class UsageError(TeamgraphError, ValueError):
    """The caller's mistake: the message says what is wrong, where, and what would be right."""


class ModelError(TeamgraphError):
    """A model could not be fetched, loaded or reached, or kept giving unusable replies."""


class ProviderError(ModelError):
    """A provider is down, out of quota or refuses the key. The run can be resumed once that is mended."""


class StoreError(TeamgraphError):
    """A store is damaged, of a newer format, or cannot be written."""


class StoreLost(StoreError):
    """A run has lost its hold on the store. As after a crash, it can go on from its last saved step."""


class NoStore(UsageError):
    """Nothing has been stored there yet."""


class RunNotDone(TeamgraphError):
    """An answer was asked of a run that stopped before it had one."""


class RunFailed(TeamgraphError):
    """A run ended in an error. `result` holds the work so far, and its `id` can be resumed."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.reason or ""
