"""`fronda.spacy` with the real spaCy, through the running server."""

import pytest
from spacy import displacy
from spacy.matcher import DependencyMatcher, Matcher
from spacy.tokens import DocBin

import fronda.spacy
from tests.api.test_inputs import WORDS

TEXT = "La gatta della vicina vede la casa.  La nave apre.\n"


@pytest.fixture(scope="module")
def nlp(server):
    return fronda.spacy.load(url=server.url, lang="it")


def test_a_doc_has_every_column_and_a_fused_token_keeps_its_words(nlp):
    doc = nlp(TEXT)
    assert [sentence.text.strip() for sentence in doc.sents] == [
        "La gatta della vicina vede la casa.",
        "La nave apre.",
    ]
    assert [(t.lemma_, t.pos_, t.dep_, t.head.text) for t in doc[1:5]] == [
        ("gatta", "NOUN", "nsubj", "vede"),
        ("di il", "ADP", "case", "vicina"),
        ("vicina", "NOUN", "nmod", "gatta"),
        ("vedere", "VERB", "ROOT", "vede"),
    ]
    assert (doc[1].morph.get("Gender"), [word.form for word in doc[2]._.words], doc[1]._.words) == (
        ["Fem"],
        ["di", "la"],
        [],
    )
    assert [token.text for token in nlp("Voglio dirglielo.")] == ["Voglio", "dir", "glie", "lo", "."]


def test_the_text_is_exactly_the_input(nlp):
    texts = [*WORDS, "", " ", "\n\n La nave.  ", "\u200b", "La nave.\xa0La casa."]
    assert [doc.text for doc in nlp.pipe(texts)] == texts


def test_pipe_sends_many_texts_in_one_request_and_runs_added_components(server):
    nlp = fronda.spacy.load(url=server.url)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "SHIP", "pattern": [{"LEMMA": "nave"}]}])
    backend = nlp.tokenizer._parser.backend
    submit, requests = backend.submit, []
    backend.submit = lambda request: requests.append(request) or submit(request)
    found = list(nlp.pipe((("La nave apre.", i) for i in range(100)), as_tuples=True))
    assert ([(doc.ents[0].text, i) for doc, i in found], len(requests)) == (
        [("nave", i) for i in range(100)],
        1,
    )


def test_the_matchers_and_displacy_work(nlp):
    doc, matcher, trees = nlp(TEXT), Matcher(nlp.vocab), DependencyMatcher(nlp.vocab)
    matcher.add("noun and verb", [[{"POS": "NOUN"}, {"LEMMA": "aprire"}]])
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB"}}
    trees.add(
        "object", [[verb, {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "o", "RIGHT_ATTRS": {"DEP": "obj"}}]]
    )
    assert [doc[start:end].text for _, start, end in matcher(doc)] == ["nave apre"]
    assert [[doc[i].text for i in places] for _, places in trees(doc)] == [["vede", "casa"]]
    assert "nsubj" in displacy.render(doc, jupyter=False)


def test_noun_chunks_and_words_survive_retokenizing(nlp):
    doc = nlp(TEXT)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert [chunk.text for chunk in doc.noun_chunks] == ["La gatta", "vicina", "la casa", "La nave"]
    assert [word.form for word in doc[1]._.words] == ["di", "la"]


def test_noun_chunks_and_words_survive_a_docbin(nlp):
    stored = DocBin(docs=[nlp(TEXT)], store_user_data=True).to_bytes()
    (doc,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    assert [chunk.text for chunk in doc.noun_chunks] == ["La gatta", "vicina", "la casa", "La nave"]
    assert [chunk.text for chunk in list(doc.sents)[1].noun_chunks] == ["La nave"]
    assert (doc.text, [word.form for word in doc[2]._.words]) == (TEXT, ["di", "la"])
