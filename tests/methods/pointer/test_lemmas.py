from hypothesis import given
from hypothesis import strategies as st

from fronda.methods.pointer import lemmas


@given(
    st.text("abAß'İ", min_size=1, max_size=6),
    st.text("abAß", min_size=1, max_size=6),
    st.sampled_from(["PROPN", None]),
)
def test_a_lemmas_own_rule_gives_it_back(form, lemma, upos):
    assert lemmas.Lemmatizer({}).lemma(form, upos, ["lower\tzz\tz", lemmas.rule(form, lemma, upos)]) == lemma


def test_a_rule_that_gives_a_known_lemma_comes_first():
    rules = ["lower\ta\tere", "lower\ta\tire"]
    lemmatizer = lemmas.Lemmatizer({"partono\tVERB": "partire"})
    assert [lemmatizer.lemma(form, "VERB", rules) for form in ("parta", "veda")] == ["partire", "vedere"]


def test_rules_carry_over_and_leave_odd_forms_as_typed():
    assert (
        lemmas.Lemmatizer({}).lemma("Cantavano", "VERB", [lemmas.rule("parlavano", "parlare", "VERB")])
        == "cantare"
    )
    assert lemmas.Lemmatizer({'"\tPUNCT': '"'}).lemma("«", "PUNCT", []) == "«"
    assert lemmas.Lemmatizer({}).lemma("A" * 50, "X", ["lower\t\t"]) == "A" * 50
