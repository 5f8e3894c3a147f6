"""Small models that judge how well a text answers a question."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from teamgraph.models.cores import one_core
from teamgraph.models.hub import prepared

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from teamgraph.models.reranker_network import Encoder


class _Model:
    """From Hugging Face, fetched and loaded when it is first asked. Threads may share it."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self._loading = threading.Lock()
        self._loaded: Encoder | None = None

    @contextmanager
    def _network(self) -> Iterator[Encoder]:
        from teamgraph.models.reranker_network import FILES, Encoder

        with self._loading:
            self._loaded = self._loaded or Encoder(prepared(self.repository, FILES))
        with one_core():
            yield self._loaded


class Reranker(_Model):
    """Reads a question and a text together."""

    def __init__(self, repository: str) -> None:
        super().__init__(repository)
        # The parts of a question, and a question asked again, meet the same passages.
        self.score = lru_cache(maxsize=4096)(self._score)

    def _score(self, question: str, text: str) -> float:
        """About -11 for an unrelated text, and up to 11 for a plain answer."""
        with self._network() as network:
            return network.score(question, text)


class Embedder(_Model):
    """Reads a question and a text apart, so it compares what they are about and not their wording."""

    def __init__(self, repository: str) -> None:
        super().__init__(repository)
        self._vector = lru_cache(maxsize=4096)(self._read)

    def likeness(self, question: str, text: str) -> float:
        """About 0 for an unrelated text, and 0.5 or more for one on the same subject."""
        return float(self._vector(question) @ self._vector(text))

    def _read(self, text: str) -> NDArray[np.float32]:
        with self._network() as network:
            return network.vector(text)


ENGLISH = Reranker("cross-encoder/ms-marco-MiniLM-L6-v2")
MULTILINGUAL = Reranker("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")
ENGLISH_EMBEDDER = Embedder("sentence-transformers/all-MiniLM-L6-v2")
