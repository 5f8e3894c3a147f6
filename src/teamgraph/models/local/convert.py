"""Llama-architecture safetensors to a Q8_0 GGUF file, a tensor at a time and without torch."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from teamgraph.errors import ModelError
from teamgraph.terminal import progress_bar

SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE = "chat_template.jinja"

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_Q8, _F32 = gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.F32


def check(name: str, files: Mapping[str, Path]) -> None:
    """Refuse, from its small files alone, a model that would convert wrongly."""
    try:
        config, tokenizer, options = _settings(files)
        obstacles = {
            f"its architecture is {config.get('model_type')}": config.get("model_type") != "llama",
            "it scales its position embeddings": config.get("rope_scaling")
            or (config.get("rope_parameters") or {}).get("rope_type", "default") != "default",
            "its weights are already quantised": config.get("quantization_config"),
            "its layers have biases": config.get("attention_bias") or config.get("mlp_bias"),
            "its tokenizer is of another kind": not _splitting(tokenizer),
            "it has no chat template": not _template(files, options),
        }
    except (ValueError, KeyError, AttributeError) as error:
        raise ModelError(f"{name} has unreadable settings: {error!r}.") from error
    for obstacle in filter(obstacles.get, obstacles):
        raise ModelError(
            f"Cannot convert {name}: {obstacle}. Only Llama models built like SmolLM2 are converted; "
            "name a repository that holds this model as GGUF."
        )


def convert(name: str, files: Mapping[str, Path], target: Path) -> None:
    writer = gguf.GGUFWriter(target, "llama")
    try:
        config, tokenizer, options = _settings(files)
        writer.add_name(name)
        writer.add_chat_template(_template(files, options))
        _describe_network(writer, config)
        _describe_tokenizer(writer, config, tokenizer, options)
        tensors = [t for file in files if file.endswith(".safetensors") for t in _tensors(files[file], config)]
        for tensor in tensors:
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.kind))
            writer.add_tensor_info(tensor.name, tensor.shape, np.dtype("f4"), size, tensor.kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        with progress_bar(f"Preparing {name}", len(tensors)) as advance:
            for tensor in tensors:
                writer.write_tensor_data(tensor.converted())
                advance(1)
    except (ValueError, KeyError) as error:
        raise ModelError(f"Cannot convert {name} ({error!r}). Name a GGUF repository instead.") from error
    finally:
        writer.close()


def _settings(files: Mapping[str, Path]) -> list[dict[str, Any]]:
    return [json.loads(files[name].read_bytes()) for name in SETTINGS]


def _template(files: Mapping[str, Path], options: dict[str, Any]) -> Any:
    return files[TEMPLATE].read_text("utf-8") if TEMPLATE in files else options.get("chat_template")


def _splitting(tokenizer: dict[str, Any]) -> str | None:
    """llama.cpp's name for the way this tokenizer splits text before merging, if it is one we know."""
    if tokenizer["model"].get("type") != "BPE" or tokenizer.get("normalizer"):
        return None
    first = tokenizer.get("pre_tokenizer") or {}
    match first.get("pretokenizers", [first]):
        case [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel", "use_regex": True}]:
            return "smollm"
        case [{"type": "ByteLevel", "use_regex": True}]:
            return "gpt-2"
    return None


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], options: dict[str, Any]
) -> None:
    kinds = gguf.TokenType
    known = {number: (text, kinds.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer.get("added_tokens", ()):
        known[added["id"]] = added["content"], kinds.CONTROL if added["special"] else kinds.USER_DEFINED
    tokens = [known.get(n, (f"[unused {n}]", kinds.UNUSED)) for n in range(config["vocab_size"])]
    texts = [text for text, _ in tokens]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(str(_splitting(tokenizer)))
    writer.add_token_list(texts)
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(bool(options.get("add_bos_token")))
    for role, add in (("bos_token", writer.add_bos_token_id), ("eos_token", writer.add_eos_token_id)):
        if token := options.get(role):
            add(texts.index(token if isinstance(token, str) else token["content"]))


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    path: Path
    offset: int
    rotary_heads: int | None

    @property
    def kind(self) -> gguf.GGMLQuantizationType:
        block, _ = gguf.GGML_QUANT_SIZES[_Q8]
        return _Q8 if len(self.shape) == 2 and self.shape[1] % block == 0 else _F32

    def converted(self) -> NDArray[Any]:
        stored = np.fromfile(self.path, _STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        rows = stored.reshape(-1, self.shape[-1])
        if self.rotary_heads:
            # Transformers rotates each head's first half against its second; llama.cpp rotates neighbours.
            rows = rows[np.arange(len(rows)).reshape(self.rotary_heads, 2, -1).transpose(0, 2, 1).ravel()]
        batches = (self._floats(rows[start : start + 256]) for start in range(0, len(rows), 256))
        return np.concatenate([gguf.quantize(batch, self.kind) for batch in batches])

    def _floats(self, rows: NDArray[Any]) -> NDArray[np.float32]:
        # A bfloat16 is the upper half of a float32.
        return (rows.astype("u4") << 16).view("f4") if self.dtype == "BF16" else rows.astype("f4")


def _tensors(path: Path, config: dict[str, Any]) -> Iterator[_Tensor]:
    """Reads the header itself, because the safetensors library cannot give numpy a bfloat16 tensor."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(min(length, 100_000_000)))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = config["num_attention_heads"]
    rotary = {"q_proj": heads, "k_proj": config.get("num_key_value_heads") or heads}
    for key, entry in header.items():
        if key == "__metadata__" or key.endswith("inv_freq"):
            continue
        name = names.get_name(key, try_suffixes=(".weight",))
        if name is None or entry["dtype"] not in _STORED_AS:
            raise ValueError(f"unknown tensor {key} of type {entry['dtype']}")
        offset = 8 + length + entry["data_offsets"][0]
        yield _Tensor(name, tuple(entry["shape"]), entry["dtype"], path, offset, rotary.get(key.split(".")[-2]))
