"""The files of a one-layer Llama with random weights: it loads and runs, and talks nonsense."""

import json

import numpy as np

PLAIN_TEMPLATE = """\
{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

_SPECIAL = ["<|im_start|>", "<|im_end|>", "<tool_call>"]
_WIDTH = 64


def repository(template: str = PLAIN_TEMPLATE, **changes: object) -> dict[str, bytes]:
    # Byte-level tokenizers write each unprintable byte as a character above 255.
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = [*_SPECIAL, *map(chr, [*visible, *range(256, 512 - len(visible))]), "th"]
    config = {
        "model_type": "llama",
        "vocab_size": len(tokens),
        "max_position_embeddings": 8192,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "hidden_size": _WIDTH,
        "intermediate_size": _WIDTH,
        "rms_norm_eps": 1e-5,
    }
    tokenizer = {
        "model": {"type": "BPE", "vocab": {text: n for n, text in enumerate(tokens)}, "merges": ["t h"]},
        "pre_tokenizer": {"type": "ByteLevel", "use_regex": True},
        "added_tokens": [{"id": n, "content": text, "special": n < 2} for n, text in enumerate(_SPECIAL)],
    }
    options = {"chat_template": template, "bos_token": _SPECIAL[0], "eos_token": _SPECIAL[1]}
    settings = {"config": config | changes, "tokenizer": tokenizer, "tokenizer_config": options}
    files = {f"{name}.json": json.dumps(value).encode() for name, value in settings.items()}
    return files | {"model.safetensors": _weights(len(tokens))}


def _weights(vocabulary: int) -> bytes:
    matrices = [f"self_attn.{n}_proj" for n in "qkvo"] + [f"mlp.{n}_proj" for n in ("gate", "up", "down")]
    shapes = {
        "embed_tokens": (vocabulary, _WIDTH),
        "norm": (_WIDTH,),
        **{f"layers.0.{name}_layernorm": (_WIDTH,) for name in ("input", "post_attention")},
        **{f"layers.0.{name}": (_WIDTH, _WIDTH) for name in matrices},
    }
    random = np.random.default_rng(0)
    tensors = {f"model.{name}": random.normal(size=shape) for name, shape in shapes.items()}
    # Only visible ASCII is ever favoured, since random bytes would not be UTF-8.
    tensors["lm_head"] = random.normal(size=(vocabulary, _WIDTH))
    tensors["lm_head"][len(_SPECIAL) + 94 :] = 0
    header, data = {}, b""
    for name, tensor in tensors.items():
        start, data = len(data), data + tensor.astype("<f4").tobytes()
        header[f"{name}.weight"] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data
