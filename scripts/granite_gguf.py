"""Converts a Granite 3 model from safetensors to GGUF, with 4-bit weights.

usage: granite_gguf.py FOLDER OUT

scripts/local-model runs this, because Ollama cannot import the architecture.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

# The model's own template adds today's date, so no reply could be repeated.
CHAT_TEMPLATE = (
    "{% for m in messages %}"
    "{{ '<|start_of_role|>' + m['role'] + '<|end_of_role|>' + m['content'] + '<|end_of_text|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|start_of_role|>assistant<|end_of_role|>' }}{% endif %}"
)


def add_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Writes Llama's keys, and the four scales that Granite adds to them."""
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    out.add_quantization_version(gguf.GGML_QUANT_VERSION)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_vocab_size(config["vocab_size"])
    out.add_attention_scale(config["attention_multiplier"])
    out.add_embedding_scale(config["embedding_multiplier"])
    out.add_residual_scale(config["residual_multiplier"])
    out.add_logit_scale(config["logits_scaling"])


def add_tokenizer(out: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    """Writes the vocabulary and the chat template."""
    control = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    texts = {number: text for text, number in tokenizer["model"]["vocab"].items()} | control
    numbers = range(config["vocab_size"])
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("refact")
    out.add_token_list([texts[n] for n in numbers])
    out.add_token_types([gguf.TokenType.CONTROL if n in control else gguf.TokenType.NORMAL for n in numbers])
    out.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(CHAT_TEMPLATE)


def interleaved(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Returns the rows in the order in which llama.cpp applies rotary embeddings."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_weights(out: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    """Writes matrices with 4 bits, embeddings with 8, and vectors unchanged."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, framework="numpy") as file:
            for key in file.keys():  # noqa: SIM118 (the file cannot be iterated)
                name = names.get_name(key, try_suffixes=(".weight",))
                if name is None:
                    sys.exit(f"{path}: the tensor {key} is not one of Granite's")
                weights = file.get_tensor(key).astype(np.float32)
                role = name.split(".")[-2]
                if role in heads:
                    weights = interleaved(weights, heads[role])
                kind = gguf.GGMLQuantizationType.Q8_0 if role == "token_embd" else gguf.GGMLQuantizationType.Q4_0
                if weights.ndim == 1:
                    out.add_tensor(name, weights)
                else:
                    out.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def convert(folder: Path, target: Path) -> None:
    """Writes the model in folder to target."""
    config = json.loads((folder / "config.json").read_bytes())
    out = gguf.GGUFWriter(target, "granite")
    add_shape(out, config)
    add_tokenizer(out, config, json.loads((folder / "tokenizer.json").read_bytes()))
    add_weights(out, config, folder)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
