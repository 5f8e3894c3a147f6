"""Small models that judge how well a text answers a question."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from teamgraph.models.hub import prepared

if TYPE_CHECKING:
    from teamgraph.models.reranker_network import CrossEncoder


class Reranker:
    """A cross-encoder from Hugging Face, fetched and loaded when it is first asked. Threads may share it."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self._network: CrossEncoder | None = None
        self._lock = threading.Lock()
        # The parts of a question, and a question asked again, meet the same passages.
        self.score = lru_cache(maxsize=4096)(self._score)

    def _score(self, question: str, text: str) -> float:
        """About -11 for an unrelated text, and up to 11 for a plain answer."""
        # One at a time: numpy already spreads each over the cores, and competing for them is slower.
        with self._lock:
            if self._network is None:
                from teamgraph.models.reranker_network import FILES, CrossEncoder

                self._network = CrossEncoder(prepared(self.repository, FILES))
            return self._network.score(question, text)


ENGLISH = Reranker("cross-encoder/ms-marco-MiniLM-L6-v2")
MULTILINGUAL = Reranker("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")
