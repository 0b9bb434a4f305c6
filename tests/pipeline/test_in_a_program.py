"""A `Parser` inside somebody else's program."""

import multiprocessing
import os
import pickle
import subprocess
import sys
from functools import partial

import pytest

from fronda import Parser
from fronda.pipeline.request import Request
from tests.support import treebank

GOLD = treebank.make(6, seed=9)


def arcs_and_parser(parser, model, text):
    (sentence,) = parser.parse(text, model=model, lang="it", beam_size=1)
    return sentence.arcs, os.getpid(), id(parser), parser.backend.engine.load()[model].waiting


def test_forked_workers_use_the_models_of_a_busy_parent(parser, model):
    busy = parser.backend.submit(Request(sentences=[s.forms for s in GOLD] * 30, model=model, beam_size=1))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        found = pool.map_async(partial(arcs_and_parser, parser, model), [s.text for s in GOLD], 1).get(120)
    arcs, processes, parsers, waiting = zip(*found)
    assert list(arcs) == [s.arcs for s in busy.result().sentences[: len(GOLD)]]
    assert (os.getpid() in processes, set(parsers), set(waiting)) == (False, {id(parser)}, {0})


def test_a_pickle_holds_the_settings_but_no_weights_and_no_key(pointer):
    with Parser(pointer, beam_size=2, api_key="sesame") as original:
        data = pickle.dumps(original)
        with pickle.loads(data) as copy:
            assert pickle.loads(data) is copy is not original
            assert (copy.settings.beam_size, copy.parse(GOLD[0].text)[0].arcs) == (2, GOLD[0].arcs)
        assert original.parse(GOLD[0].text)[0].arcs == GOLD[0].arcs
    assert len(data) < 2000
    assert b"sesame" not in data


HOST = """
import ctypes, gc, logging, multiprocessing, os, sys, warnings
import huggingface_hub.utils, torch, torch._dynamo, transformers

def state():
    names = ["", "transformers", "transformers.modeling_utils", "huggingface_hub", "bitsandbytes.backends.cpu.ops"]
    return (
        dict(os.environ),
        [(log.level, log.handlers[:], log.filters[:]) for log in map(logging.getLogger, names)],
        transformers.logging.is_progress_bar_enabled(),
        transformers.logging.set_tqdm_hook(None),
        huggingface_hub.utils.are_progress_bars_disabled(),
        (gc.isenabled(), gc.get_freeze_count(), sys.getswitchinterval(), torch.get_num_threads()),
    )

def root(text):
    return [word.form for word in parser.parse(text, lang="it")[0].words if word.head == 0]

torch.set_num_threads(2)
(torch.ones(999, 999) @ torch.ones(999, 999)).sum()  # The host's own OpenMP threads do not survive the fork.
before = state()
from fronda import Parser
parser = Parser(sys.argv[1:])
print(root("La nave vede."))
assert state() == before, [pair for pair in zip(before, state()) if pair[0] != pair[1]]
assert not any(name.startswith("ufal.chu") for name in sys.modules)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(root, ["La gatta della scuola apre la porta."]).get(60))
"""


def test_the_hosts_logging_progress_bars_and_environment_are_left_alone(pointer, bracket):
    environment = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    result = subprocess.run(
        [sys.executable, "-c", HOST, pointer, bracket], capture_output=True, text=True, env=environment
    )
    assert (result.stdout, result.stderr) == ("['vede']\n['apre']\n", "")


@pytest.mark.parametrize("wanted", [True, False])
def test_tuning_the_allocator_can_be_turned_off(pointer, monkeypatch, wanted):
    calls = []
    monkeypatch.setattr("fronda.pipeline.catalog.reuse_freed_memory", calls.append)
    Parser(pointer, tune_malloc=wanted).close()
    assert bool(calls) == wanted
