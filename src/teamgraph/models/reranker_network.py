"""A BERT or XLM-RoBERTa encoder, run with numpy so that nobody has to install torch."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

FILES = ("config.json", "tokenizer.json", "model.safetensors")

# Reading time grows faster than length, and a passage seldom needs more.
_MOST_TOKENS = 384
# The start of a passage is enough to tell what it is about.
_MOST_TOKENS_EMBEDDED = 96

_Floats = NDArray[np.float32]


class Encoder:
    """It keeps no state between calls, so threads may share it."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        if config["model_type"] == "bert":
            self._first_position, self._head = 0, ("pooler.dense", "classifier")
        else:
            self._first_position = config["pad_token_id"] + 1
            self._head = ("classifier.dense", "classifier.out_proj")
        self._weights = {
            name.removeprefix("bert.").removeprefix("roberta."): tensor
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def score(self, question: str, text: str) -> float:
        """A cross-encoder's logit: the higher, the likelier that the text answers the question."""
        states = self._embed((question, text), _MOST_TOKENS)
        for layer in range(self._layers):
            # The score comes from the first token alone, so the last layer skips the others.
            wanted = states[:1] if layer == self._layers - 1 else states
            states = self._layer(f"encoder.layer.{layer}", wanted, states)
        pooler, classifier = self._head
        return float(self._dense(classifier, np.tanh(self._dense(pooler, states)))[0, 0])

    def vector(self, text: str) -> _Floats:
        """A sentence encoder's embedding, of length 1."""
        states = self._embed(text, _MOST_TOKENS_EMBEDDED)
        for layer in range(self._layers):
            states = self._layer(f"encoder.layer.{layer}", states, states)
        pooled: _Floats = states.mean(axis=0)
        pooled /= np.linalg.norm(pooled)
        return pooled

    def _embed(self, texts: str | tuple[str, str], most_tokens: int) -> _Floats:
        encoding = self._tokenizer.encode(
            texts, encode_special_tokens=True, padding=None, truncation=Truncation(most_tokens)
        )
        ids = np.asarray(encoding.ids)
        states = (
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][self._first_position :][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][np.asarray(encoding.type_ids)]
        )
        return self._norm("embeddings.LayerNorm", states)

    def _layer(self, name: str, wanted: _Floats, states: _Floats) -> _Floats:
        attended = self._dense(f"{name}.attention.output.dense", self._attend(name, wanted, states))
        states = self._norm(f"{name}.attention.output.LayerNorm", attended + wanted)
        inner = _gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._norm(f"{name}.output.LayerNorm", self._dense(f"{name}.output.dense", inner) + states)

    def _attend(self, name: str, wanted: _Floats, states: _Floats) -> _Floats:
        def by_head(part: str, rows: _Floats) -> _Floats:
            projected = self._dense(f"{name}.attention.self.{part}", rows)
            return projected.reshape(len(rows), self._heads, -1).swapaxes(0, 1)

        query, key, value = by_head("query", wanted), by_head("key", states), by_head("value", states)
        attention = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        attention -= attention.max(axis=-1, keepdims=True)
        # Without the floor, tiny weights become subnormal numbers, which many processors multiply slowly.
        np.exp(np.maximum(attention, -50, out=attention), out=attention)
        mixed: _Floats = (attention @ value) / attention.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(len(wanted), -1)

    def _dense(self, name: str, rows: _Floats) -> _Floats:
        result: _Floats = rows @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, name: str, rows: _Floats) -> _Floats:
        centred: _Floats = rows - rows.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + self._epsilon)
        centred *= self._weights[f"{name}.weight"]
        centred += self._weights[f"{name}.bias"]
        return centred


def _gelu(rows: _Floats) -> _Floats:
    """The usual tanh approximation, since numpy has no erf."""
    result: _Floats = 0.5 * rows * (1 + np.tanh(rows * (0.7978845608 + 0.0356774081 * rows * rows)))
    return result
