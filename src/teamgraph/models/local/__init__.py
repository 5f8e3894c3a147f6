"""The embedded model: llama.cpp, with no key and no server to set up."""

from teamgraph.models.local.model import DEFAULT_SOURCE, LocalModel, is_local, is_small, local_model

__all__ = ["DEFAULT_SOURCE", "LocalModel", "is_local", "is_small", "local_model"]
