"""Writes a SmolLM2 checkpoint of the Hugging Face Hub as one GGUF file: to_gguf.py REPOSITORY FILE"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from gguf import MODEL_ARCH, GGUFWriter, TensorNameMap, TokenType
from huggingface_hub import hf_hub_download
from safetensors import deserialize


def fetch(repository: str, name: str) -> bytes:
    return Path(hf_hub_download(repository, name)).read_bytes()


def describe_network(gguf: GGUFWriter, config: dict[str, Any]) -> None:
    setters = {
        "hidden_size": gguf.add_embedding_length,
        "intermediate_size": gguf.add_feed_forward_length,
        "max_position_embeddings": gguf.add_context_length,
        "num_attention_heads": gguf.add_head_count,
        "num_hidden_layers": gguf.add_block_count,
        "num_key_value_heads": gguf.add_head_count_kv,
        "rms_norm_eps": gguf.add_layer_norm_rms_eps,
        "rope_theta": gguf.add_rope_freq_base,
        "bos_token_id": gguf.add_bos_token_id,
        "eos_token_id": gguf.add_eos_token_id,
    }
    for key, setter in setters.items():
        setter(config[key])


def describe_tokens(gguf: GGUFWriter, tokenizer: dict[str, Any]) -> None:
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    control = {added["id"] for added in tokenizer["added_tokens"]}
    ids = range(len(by_id))
    gguf.add_tokenizer_model("gpt2")
    gguf.add_tokenizer_pre("smollm")
    gguf.add_token_merges(tokenizer["model"]["merges"])
    gguf.add_token_list([by_id[number] for number in ids])
    gguf.add_token_types([TokenType.CONTROL if number in control else TokenType.NORMAL for number in ids])


def copy_weights(gguf: GGUFWriter, config: dict[str, Any], checkpoint: bytes) -> None:
    names = TensorNameMap(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in deserialize(checkpoint):  # type: ignore[no-untyped-call]
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(stored["data"], "<u2").astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The rotary embedding pairs row i of a head with row i + head/2 there, and with row i + 1 here.
            row = np.arange(len(weights))
            within = row % head
            weights = weights[row - within + within // 2 + within % 2 * (head // 2)]
        layer = names[name.removesuffix(".weight")]
        gguf.add_tensor(f"{layer}.weight", weights if weights.ndim == 1 else weights.astype(np.float16))


def main(repository: str, file: str) -> None:
    config = json.loads(fetch(repository, "config.json"))
    gguf = GGUFWriter(file, "llama")
    describe_network(gguf, config)
    describe_tokens(gguf, json.loads(fetch(repository, "tokenizer.json")))
    copy_weights(gguf, config, fetch(repository, "model.safetensors"))
    for write in (
        gguf.write_header_to_file,
        gguf.write_kv_data_to_file,
        gguf.write_tensors_to_file,
        gguf.close,
    ):
        write()


if __name__ == "__main__":
    main(*sys.argv[1:])
