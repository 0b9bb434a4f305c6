import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pytest

from fronda import FrondaError, Parser
from tests.support import treebank

GOLD = treebank.make(40, seed=9)


def test_threads_can_share_a_parser(parser, model):
    with ThreadPoolExecutor(8) as threads:
        parsed = threads.map(lambda sentence: parser.parse(sentence.text, model=model)[0].arcs, GOLD)
    assert list(parsed) == [parser.parse(sentence.text, model=model)[0].arcs for sentence in GOLD]


def test_an_endless_iterable_is_streamed_in_order(parser):
    items = cycle(sentence.text if i % 2 else sentence.forms for i, sentence in enumerate(GOLD))
    assert [s.forms for s in islice(parser.stream(items), 1000)] == [s.forms for s in GOLD] * 25


def failing():
    yield from [["La", "nave"]] * 900
    raise OSError("the source failed")


@pytest.mark.parametrize(
    ("items", "error", "message"),
    [
        ([["La", "nave"]] * 900 + [["La", ""]], FrondaError, r"sentences\[900\]\[1\]: a word is blank"),
        (
            [["La", "nave"]] * 900 + [["a"] * 401, ["a"], [""]],
            FrondaError,
            r"sentences\[900\]: .* more than 400",
        ),
        (failing(), OSError, "the source failed"),
    ],
)
def test_a_stream_gives_everything_before_its_first_fault(parser, items, error, message):
    found = []
    with pytest.raises(error, match=message):
        found.extend(parser.stream(items))
    assert len(found) == 900


def test_an_error_has_its_place_as_fields_and_can_be_pickled(parser):
    for fields, place in (
        ({"sentences": ["a", ["b", ""]]}, (1, 1, None)),
        ({"conllu": "\n\nx"}, (None, None, 3)),
    ):
        with pytest.raises(FrondaError) as caught:
            parser.parse(**fields)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.item, error.word, error.line, str(error)) == (*place, str(caught.value))


def test_utf_16_that_was_read_as_utf_8_is_refused(parser):
    text = "La nave vede.".encode("utf-16-le").decode()
    for fields in ({"text": text}, {"sentences": [text]}):
        with pytest.raises(FrondaError, match="UTF-16"):
            parser.parse(**fields)


def test_a_sentence_may_have_any_id(parser):
    (sentence,) = parser.parse("La nave vede.")
    assert sentence.to_conllu(sent_id="a-1").startswith("# newpar\n# sent_id = a-1\n# text")
    assert sentence.to_conllu(sent_id="a\n1\tb").startswith("# newpar\n# sent_id = a 1 b\n# text")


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
