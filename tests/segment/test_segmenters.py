"""What holds for any text: for the neural segmenter, and for the UDPipe tokenizer of a format 1 folder."""

import hashlib
import json
import random
import shutil
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.segment.neural import segmenter as neural
from fronda.segment.udpipe.segmenter import UDPipeSegmenter
from fronda.store.folder import PIECES
from tests.segment.test_cases import cases
from tests.store.test_format_1 import FOLDERS
from tests.support import treebank
from tests.support.segmenting import bundled, sentences
from tests.support.trees import AWKWARD

OWN = FOLDERS / "pointer/segmenters/it.udpipe"
ODD = [
    *AWKWARD,
    " ",
    "\n",
    "\r\n\r\n",
    "\xad",
    "\0",
    "della",
    "dell’",
    "DÁMELO",
    "don't",
    "Casa",
    ". ",
    "12 000",
]
ODD += ["http://a.it/b", "@a", "a" * 120, "北京", "น้ำ", "\u0301", "\u200d", "İ"]
TEXTS = st.lists(st.sampled_from(ODD) | st.characters(exclude_categories=["Cs"]), max_size=25).map("".join)
PROSE = [case.values[2].replace("‖", "").replace("\n\n", "\n") for case in cases()][::2]


@pytest.fixture(scope="module", params=["it", "es", "en", "zh", "vi", "UDPipe"])
def segmenter(request):
    return UDPipeSegmenter(OWN) if request.param == "UDPipe" else bundled(request.param)


def cuts(found, offset=0):
    return [[(t.start - offset, t.end - offset, s.parts(t)) for t in s.tokens] for s in found]


@given(TEXTS)
def test_tokens_are_in_order_and_leave_out_nothing_that_can_be_seen(segmenter, text):
    end, between = 0, ""
    for sentence in sentences(segmenter, text):
        assert all(word.form.strip() and "\n" not in word.form for word in sentence.words)
        for token in sentence.tokens:
            assert end <= token.start < token.end
            end, between = token.end, between + text[end : token.start]
    assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in between + text[end:])


@pytest.mark.parametrize("window", [1, 37, 500])
def test_the_cuts_are_the_same_wherever_a_window_ends(monkeypatch, window):
    rng = random.Random(window)
    text = "".join(part + rng.choice("   \n") for part in rng.sample(PROSE, min(len(PROSE), 20 * window)))
    expected = [cuts(sentences(bundled(lang), text)) for lang in ("fr", "zh")]
    monkeypatch.setattr(neural, "WINDOW", window)
    assert [cuts(sentences(bundled(lang), text)) for lang in ("fr", "zh")] == expected


def test_a_paragraph_is_cut_as_it_would_be_alone(segmenter):
    expected, offset = [], 0
    for paragraph in PROSE:
        expected += cuts(sentences(segmenter, paragraph), -offset)
        offset += len(paragraph) + 2
    assert cuts(sentences(segmenter, "\n\n".join(PROSE))) == expected


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", " \r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace(" ", "\xa0 "),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_other_ways_to_save_a_text_give_its_words(retype):
    def words(text):
        found = sentences(bundled("it"), text)
        return [[unicodedata.normalize("NFC", " ".join(form.split())) for form in s.forms] for s in found]

    text = "\n".join(PROSE[:-4])
    assert words(retype(text)) == words(text)


def test_a_long_paragraph_is_split_as_its_sentences_would_be(segmenter):
    texts = [sentence.text for sentence in treebank.make(700)]
    assert [sentence.text for sentence in sentences(segmenter, " ".join(texts))] == texts


def test_only_as_much_is_read_as_is_asked_for(monkeypatch):
    read, real = [], neural.Inputs.read
    monkeypatch.setattr(
        neural.Inputs, "read", lambda text, atoms, mode: read.append(len(atoms)) or real(text, atoms, mode)
    )
    next(bundled("it").segment("casa " * 1_000_000))
    assert sum(read) < 5000


def test_line_breaks_are_read_as_asked():
    lines = [
        "Orari dei treni",
        "Il treno per la costa parte ogni mattina dal primo binario della",
        "stazione.",
    ]
    text, segmenter = "\n".join(lines), bundled("it")
    assert [s.text for s in sentences(segmenter, text, "auto")] == [lines[0], "\n".join(lines[1:])]
    assert [s.text for s in sentences(segmenter, text, "end")] == lines
    assert cuts(sentences(segmenter, text, "space")) == cuts(sentences(segmenter, " ".join(lines)))


@pytest.mark.parametrize(("line_breaks", "count"), [("auto", 2), ("space", 2), ("end", 3)])
def test_for_udpipe_a_line_break_is_a_space_unless_it_is_to_end(line_breaks, count):
    assert len(sentences(UDPipeSegmenter(OWN), "La nave\r\n \r\nLa gatta\r\nvede.", line_breaks)) == count


def test_udpipes_table_makes_a_token_one_word_by_the_token_before_it(tmp_path):
    shutil.copy(OWN, tmp_path)
    (tmp_path / "it.json").write_text(json.dumps({"dela": {"gatta": 2.0, "nave": -2.0}}))
    found = sentences(
        UDPipeSegmenter(tmp_path / "it.udpipe"), "La gatta dela vicina vede. La nave dela scuola vede."
    )
    assert [sentence.forms[2] for sentence in found] == ["dela", "di"]


def test_the_piece_vectors_that_users_segmenters_were_trained_on_never_change():
    assert hashlib.sha256(PIECES.read_bytes()).hexdigest().startswith("5b06f9835bbea992")
