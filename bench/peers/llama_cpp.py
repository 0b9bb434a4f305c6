"""llama.cpp's server, on the bracket model as Fronda merges it, and with no grammar."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import torch

from bench.peers import Missing, program
from bench.peers.generate import FreeText
from bench.processes import free_port, wait_for
from fronda.nn.backbones.loading import load_base
from fronda.nn.backbones.lora import add_adapter
from fronda.nn.device import Placement
from fronda.store.folder import Adapter
from fronda.ud.sentence import Sentence
from fronda.ud.word import Arc

_SLOT_TOKENS = 512


@contextmanager
def llama_cpp(
    adapter: Adapter, kind: str, clients: int
) -> Iterator[Callable[[Sequence[Sentence]], list[list[Arc] | None]]]:
    server, text, port = program("llama-server"), FreeText(adapter), free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None) as client,
        ThreadPoolExecutor(clients) as threads,
    ):
        _convert(adapter, text, kind, model := Path(folder, "model.gguf"))
        options = {"model": model, "port": port, "parallel": clients, "ctx-size": clients * _SLOT_TOKENS}
        options |= {"threads": torch.get_num_threads(), "cache-ram": 0}
        arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        process = subprocess.Popen([server, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def is_up() -> bool:
            assert process.poll() is None, "llama-server has stopped"
            with suppress(httpx.TransportError):
                return client.get("/health").is_success
            return False

        def parse(sentence: Sentence) -> list[Arc] | None:
            prompt = text.tokenizer.encode(text.question(sentence))
            body = {
                "prompt": prompt,
                "n_predict": text.most_tokens(sentence),
                "samplers": ["top_k"],
                "top_k": 1,
            }
            return text.arcs(
                client.post("/completion", json=body).raise_for_status().json()["content"], sentence
            )

        try:
            wait_for(is_up)
            yield lambda sentences: list(threads.map(parse, sentences))
        finally:
            process.kill()
            process.wait()


def _convert(adapter: Adapter, text: FreeText, kind: str, path: Path) -> None:
    backend = text.tokenizer.backend_tokenizer
    if "ByteLevel" not in repr(backend.decoder):
        raise Missing("only byte-level tokenizers are converted")
    base = load_base(adapter.manifest, Placement(torch.device("cpu"), torch.bfloat16, keep_4bit=False))
    model = add_adapter(base, adapter.path).merge_and_unload()
    config, file = model.config, gguf.GGUFWriter(path, "llama")
    file.add_context_length(config.max_position_embeddings)
    file.add_embedding_length(config.hidden_size)
    file.add_feed_forward_length(config.intermediate_size)
    file.add_block_count(config.num_hidden_layers)
    file.add_head_count(config.num_attention_heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_layer_norm_rms_eps(config.rms_norm_eps)
    file.add_rope_freq_base(config.rope_parameters["rope_theta"])
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list([backend.id_to_token(token) for token in range(config.vocab_size)])
    file.add_token_merges([" ".join(pair) for pair in json.loads(backend.to_str())["model"]["merges"]])
    file.add_eos_token_id(text.tokenizer.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # Its rotary pairs are neighbours, and not a half apart.
            weight = weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        stored = gguf.GGMLQuantizationType[kind if weight.ndim == 2 else "F32"]
        data = gguf.quantize(weight.detach().float().numpy(), stored)
        file.add_tensor(names.get_name(name, try_suffixes=[".weight"]), data, raw_dtype=stored)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
