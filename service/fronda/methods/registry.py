"""The methods by their name in a manifest, each with the backbone that it runs on.

A backbone is imported only when a model needs it, since transformers and peft take seconds to import.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fronda.engine.method import Method
from fronda.methods.bracket.method import BracketMethod
from fronda.methods.pointer.method import PointerMethod
from fronda.nn.backbones.bilstm import BiLstmEncoder
from fronda.nn.backbones.protocol import Decoder, Encoder
from fronda.nn.device import Placement
from fronda.nn.kv_cache import KVCache, default_tokens
from fronda.store.folder import Adapter
from fronda.store.load_errors import explained
from fronda.store.manifest import MethodName

if TYPE_CHECKING:
    from fronda.nn.backbones.lora import SharedBases

METHODS: dict[MethodName, type[BracketMethod | PointerMethod]] = {
    "bracket": BracketMethod,
    "pointer": PointerMethod,
}


def load_methods(
    adapters: Sequence[Adapter], placement: Placement, cache_tokens: int | None
) -> dict[str, Method]:
    """By the adapter's name. The KV caches come last, since they divide the memory that the weights leave."""
    bases: SharedBases = {}
    methods, decoders = dict[str, Method](), list[tuple[Adapter, Decoder]]()
    for adapter in adapters:
        with explained(adapter.name):
            if adapter.manifest.pointer:
                methods[adapter.name] = PointerMethod(adapter, _encoder(adapter, placement, bases), placement)
            else:
                decoders.append((adapter, _decoder(adapter, placement, bases)))
    for done, (adapter, decoder) in enumerate(decoders):
        with explained(adapter.name):
            tokens = cache_tokens or default_tokens(decoder.cache_shape, placement, len(decoders) - done)
            cache = KVCache(decoder.cache_shape, placement, tokens)
            methods[adapter.name] = BracketMethod(adapter, decoder, cache, placement)
    return methods


def _encoder(adapter: Adapter, placement: Placement, bases: "SharedBases") -> Encoder:
    if adapter.manifest.bilstm:
        return BiLstmEncoder.load(adapter, placement)
    from fronda.nn.backbones.encoder import TransformerEncoder

    return TransformerEncoder.load(adapter, placement, bases)


def _decoder(adapter: Adapter, placement: Placement, bases: "SharedBases") -> Decoder:
    from fronda.nn.backbones.decoder import TransformerDecoder

    return TransformerDecoder(adapter, placement, bases)
