"""Download a SmolLM2 model from huggingface.co and write it as an F16 GGUF for llama-server.

    python tests/rigs/make_model.py SmolLM2-135M-Instruct model.gguf

Needs gguf, huggingface_hub and numpy, but no torch. Fits this one family only (Llama layout,
BF16 weights, tied embeddings, byte-level BPE).
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray


def load_json(repo: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(repo, name)).read_bytes())


def read_weights(repo: str) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Parse safetensors by hand: NumPy has no BF16, the top half of an F32."""
    raw = np.memmap(hf_hub_download(repo, "model.safetensors"), np.uint8, "r")
    data_start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    index = json.loads(raw[8:data_start].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise SystemExit(f"{name}: expected BF16, found {entry['dtype']}")
        begin, end = entry["data_offsets"]
        halves = raw[data_start + begin : data_start + end].view("<u2")
        bits = halves.astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(entry["shape"])


def pair_rotary_rows(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Within a head, transformers rotates row i with i + half; llama.cpp, neighbours."""
    rows = np.arange(len(weight)).reshape(heads, 2, -1)
    return weight[np.stack([rows[:, 0], rows[:, 1]], axis=-1).ravel()]


def add_tokenizer(out: gguf.GGUFWriter, repo: str, config: dict[str, Any]) -> None:
    tokenizer = load_json(repo, "tokenizer.json")
    vocab, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    control = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocab, key=vocab.get)
    kind = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kind.CONTROL if t in control else kind.NORMAL for t in tokens])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(load_json(repo, "tokenizer_config.json")["chat_template"])


def convert(repo: str, target: Path) -> None:
    config = load_json(repo, "config.json")
    layers = config["num_hidden_layers"]
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    out = gguf.GGUFWriter(target, "llama")
    out.add_name(repo.split("/")[1])
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    out.add_block_count(layers)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads)
    out.add_head_count_kv(kv_heads)
    out.add_rope_dimension_count(config["hidden_size"] // heads)
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(out, repo, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, weight in read_weights(repo):
        if ".q_proj." in name or ".k_proj." in name:
            weight = pair_rotary_rows(weight, heads if ".q_proj." in name else kv_heads)
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if new_name is None:
            raise SystemExit(f"no GGUF name for {name}")
        out.add_tensor(new_name, weight.astype(np.float16) if weight.ndim > 1 else weight)

    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    convert(f"HuggingFaceTB/{sys.argv[1]}", Path(sys.argv[2]))
