"""From an adapter's segmenter files to segmenters."""

from collections.abc import Iterable
from functools import cache, partial

from fronda.nn.device import Placement
from fronda.segment.neural.segmenter import NeuralSegmenter, load_network
from fronda.segment.protocol import Segmenter
from fronda.segment.udpipe.segmenter import UDPipeSegmenter
from fronda.settings import DtypeName
from fronda.store.folder import Adapter
from fronda.store.load_errors import explained


def load_segmenters(adapters: Iterable[Adapter], dtype: DtypeName) -> dict[str, dict[str, Segmenter]]:
    """By the adapter's name, and then by language. A file that several use is loaded once. All run on the CPU."""
    placement = Placement.choose("cpu", "float32" if dtype == "float32" else "auto")
    network, found = cache(partial(load_network, placement=placement)), dict[str, dict[str, Segmenter]]()
    for adapter in adapters:
        with explained(adapter.name):
            found[adapter.name] = {
                lang: UDPipeSegmenter(path)
                if path.suffix == ".udpipe"
                else NeuralSegmenter(*network(path), lang)
                for lang, path in sorted(adapter.segmenters.items())
                if lang in adapter.manifest.languages or not adapter.manifest.languages
            }
    return found
