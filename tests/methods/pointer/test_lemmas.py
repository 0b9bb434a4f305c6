import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.methods.pointer.edit_rules import RuleIndex, induce
from fronda.methods.pointer.lemmas import Lemmatizer
from fronda.store.language import Constraints, LanguageData


def lemma(form, upos, rules, lemmas=None, dictionary=None):
    """The model likes each rule a little less than the one before."""
    data = LanguageData(relations=[], upos=[], classes={}, lemmas=lemmas or {}, dictionary=dictionary)
    data.constraints = Constraints(has_capitalized_names=True)
    lemmatizer = Lemmatizer(data, {upos: dict(enumerate(rules))})
    *_, found = lemmatizer.lemmas(["altra", form], [upos] * 2, lambda _, rows: -rows.astype(float))
    return found


@given(
    st.text("abAß'İ", min_size=1, max_size=9),
    st.text("abAß", min_size=1, max_size=9),
    st.sampled_from(["PROPN", None]),
)
def test_a_lemmas_own_rule_gives_it_back(form, expected, upos):
    assert RuleIndex({0: "lower\tzz\tz", 1: induce(form, expected, upos)}).fitting(form) == [(1, expected)]


@pytest.mark.parametrize(
    ("learnt", "form", "expected"),
    [(("parlavano", "parlare"), "Cantavano", "cantare"), (("gesagt", "sagen"), "gemacht", "machen")],
)
def test_a_rule_carries_over_to_other_words(learnt, form, expected):
    assert lemma(form, "VERB", [induce(*learnt, "VERB")]) == expected


def test_a_rule_that_gives_a_known_lemma_comes_first():
    rules, known = ["lower\ta\tere", "lower\ta\tire"], {"partono\tVERB": {"partire": 1}}
    assert [lemma(form, "VERB", rules, known) for form in ("parta", "veda")] == ["partire", "vedere"]


def test_a_real_word_beats_an_invented_one_and_the_dictionary_knows_irregular_forms():
    rules = ["lower\tó\tar", "lower\tió\ter"]
    assert [lemma("comió", "VERB", rules, dictionary=name) for name in (None, "es")] == ["comiar", "comer"]
    assert lemma("durmió", "VERB", rules, dictionary="es") == "dormir"


def test_the_context_chooses_between_a_forms_own_lemmas():
    rules, seen = ["lower\t's\thave", "lower\t's\tbe", "lower\t\t"], {"'s\tAUX": {"be": 80, "have": 20}}
    assert [lemma("'s", "AUX", order, seen) for order in (rules, rules[::-1])] == ["have", "be"]


def test_a_name_keeps_its_capital_and_odd_forms_stay_as_typed():
    assert lemma("María", "PROPN", ["lower\t\t"], {"María\tPROPN": {"maría": 9}}) == "María"
    assert lemma("«", "PUNCT", [], {'"\tPUNCT': {'"': 9}}) == "«"
    assert lemma("A" * 50, "X", ["lower\t\t"]) == "A" * 50


def test_a_verbs_lemma_is_an_infinitive_unless_the_treebank_has_another_and_there_is_no_real_one():
    rules = ["lower\t\t", "lower\t\tr", "lower\t\ter"]
    assert lemma("saluda", "VERB", rules, {"saluda\tVERB": {"saluda": 4}}, "es") == "saludar"
    assert lemma("voici", "VERB", rules, {"voici\tVERB": {"voici": 1}}, "fr") == "voici"
    assert lemma("blorfa", "VERB", rules[:2], dictionary="es") == "blorfar"
