"""Errors, split by whose mistake they are."""


class TeamgraphError(Exception):
    """The base of every error that teamgraph raises on purpose. Its message is written for users."""


class UsageError(TeamgraphError, ValueError):
    """The caller's mistake: the message says what is wrong, where, and what would be right."""


class ModelError(TeamgraphError):
    """A model could not be fetched, loaded or reached, or kept giving unusable replies."""
