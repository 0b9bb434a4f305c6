import pytest

from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence


def sentence(tree, tags=None):
    forms, arcs = brackets.read(tree)
    found = Sentence.from_words(forms).with_arcs(arcs)
    for word, tag in zip(found.words, (tags or "").split()):
        word.upos = tag
    return found


@pytest.mark.parametrize(
    ("tree", "tags", "phrases"),
    [
        (
            "[root[nsubj[det[The]][amod[advmod[very]][old]][dog][nmod[case[of]][Ann][flat[Lee]]]][saw][obj[us]]]",
            "DET ADV ADJ NOUN ADP PROPN PROPN VERB PRON",
            ["The very old dog", "Ann Lee", "us"],
        ),
        (
            "[root[nsubj[nmod:poss[det[The]][cook][case['s]]][compound[garden]][shed]][fell]]",
            "DET NOUN PART NOUN NOUN VERB",
            ["The cook 's garden shed"],
        ),
        (
            "[root[expl[Si]][vede][obj[det[una]][casa][amod[advmod[molto]][alta][obl[case[per]][noi]]][conj[cc[e]][pini]]]]",
            "PRON VERB DET NOUN ADV ADJ ADP PRON CCONJ NOUN",
            ["una casa molto alta", "noi", "pini"],
        ),
        ("[root[nsubj[det[Il]][treno]][parte][obl[case[da]][Roma]]]", None, ["Il treno", "Roma"]),
    ],
)
def test_noun_phrases_are_flat_and_leave_out_prepositions(tree, tags, phrases):
    found = sentence(tree, tags)
    assert [phrase.text for phrase in found.noun_phrases()] == phrases
    assert all(found.text[p.start : p.end] == p.text and p.word.form in p.text for p in found.noun_phrases())


def test_an_article_that_is_fused_with_a_preposition_stays_outside():
    found = Sentence.from_spans("Sì. Parlo della casa", [(4, 9, ()), (10, 15, ("di", "la")), (16, 20, ())])
    (phrase,) = found.with_arcs([(0, "root"), (4, "case"), (4, "det"), (1, "obl")]).noun_phrases()
    assert phrase[:3] == ("casa", 16, 20)


def test_a_subtree_is_in_order_even_where_arcs_cross():
    found = Sentence.from_words(list("abcde")).with_arcs(
        [(3, "x"), (0, "root"), (2, "x"), (2, "x"), (1, "x")]
    )
    assert [[word.form for word in found.subtree(found.words[i])] for i in (2, 3)] == [["a", "c", "e"], ["d"]]
