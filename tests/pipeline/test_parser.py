from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pytest

from fronda import FrondaError, Parser
from tests.support import treebank

GOLD = treebank.make(40, seed=9)


def test_threads_can_share_a_parser(parser, model):
    with ThreadPoolExecutor(8) as threads:
        parsed = threads.map(lambda sentence: parser.parse(sentence.text, model=model)[0].arcs, GOLD)
    assert list(parsed) == [sentence.arcs for sentence in GOLD]


def test_an_endless_iterable_is_streamed_in_order(parser):
    items = cycle(sentence.text if i % 2 else sentence.forms for i, sentence in enumerate(GOLD))
    assert [s.forms for s in islice(parser.stream(items), 1000)] == [s.forms for s in GOLD] * 25


def test_an_error_in_a_stream_counts_from_its_start(parser):
    with pytest.raises(FrondaError, match=r"sentences\[900\]\[1\]: a word is blank"):
        list(parser.stream([["La", "nave"]] * 900 + [["La", ""]]))


@pytest.mark.parametrize(
    "fields", [{"text": "\ud800"}, {"text": b"a"}, {"sentences": "a"}, {"text": "a", "beam": 1}]
)
def test_bad_arguments_are_refused_as_over_http(parser, fields):
    with pytest.raises(FrondaError, match=list(fields)[-1]):
        parser.parse(**fields)


def test_a_closed_parser_says_so(pointer):
    with Parser(pointer) as parser:
        pass
    with pytest.raises(FrondaError, match="closed"):
        parser.parse("Piove.")
