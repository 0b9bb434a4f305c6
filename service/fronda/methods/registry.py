"""The methods by their name in a manifest, each with the backbone that it runs on."""

from collections.abc import Sequence

from fronda.engine.method import Method
from fronda.methods.bracket.method import BracketMethod
from fronda.methods.pointer.method import PointerMethod
from fronda.nn.backbones.decoder import TransformerDecoder
from fronda.nn.backbones.encoder import TransformerEncoder
from fronda.nn.backbones.lora import SharedBases
from fronda.nn.device import Placement
from fronda.nn.kv_cache import KVCache, default_tokens
from fronda.store.folder import Adapter
from fronda.store.load_errors import explained
from fronda.store.manifest import MethodName

METHODS: dict[MethodName, type[BracketMethod | PointerMethod]] = {
    "bracket": BracketMethod,
    "pointer": PointerMethod,
}


def load_methods(
    adapters: Sequence[Adapter], placement: Placement, cache_tokens: int | None
) -> dict[str, Method]:
    """By the adapter's name. The KV caches come last, since they divide the memory that the weights leave."""
    bases: SharedBases = {}
    methods, decoders = dict[str, Method](), list[tuple[Adapter, TransformerDecoder]]()
    for adapter in adapters:
        with explained(adapter.name):
            if METHODS[adapter.manifest.method] is BracketMethod:
                decoders.append((adapter, TransformerDecoder(adapter, placement, bases)))
            else:
                encoder = TransformerEncoder.load(adapter, placement, bases)
                methods[adapter.name] = PointerMethod(adapter, encoder, placement)
    for done, (adapter, decoder) in enumerate(decoders):
        with explained(adapter.name):
            tokens = cache_tokens or default_tokens(decoder.cache_shape, placement, len(decoders) - done)
            cache = KVCache(decoder.cache_shape, placement, tokens)
            methods[adapter.name] = BracketMethod(adapter, decoder, cache, placement)
    return methods
