import pytest

from fronda.text import detection
from fronda.text.detection import Passage, detect, passages
from fronda.text.language import Identifier
from tests.support import treebank

MAIN = ["it", "en", "fr", "es"]
MANY = [*MAIN, "ca", "gl", "pt", "ro", "de", "nl", "ru", "uk", "zh", "ja"]
ITALIAN = "La mattina dopo il cielo era sereno, e nessuno in paese ricordava più la tempesta della notte."
ENGLISH = "This book is for the use of anyone, at no cost and with almost no restrictions."


@pytest.fixture(scope="module")
def identifier():
    return Identifier(MANY, lambda _: ())


def alone(identifier, text, known):
    (choice,) = detect(identifier, text, [Passage(0, len(text))], known)
    return choice.foreign or choice.lang


def languages(identifier, paragraphs, known=MANY):
    text = "\n\n".join(paragraphs)
    return [tuple(choice) for choice in detect(identifier, text, passages(text), known)]


@pytest.mark.parametrize("known", [MAIN, MANY], ids=len)
@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("Il cane della vicina abbaia.", "it"),
        ("Il treno parte.", "it"),
        ("THE TRAIN LEAVES TOMORROW.", "en"),
        ("Le chat du voisin dort.", "fr"),
        ("Mañana iremos al mercado.", "es"),
        ("Voy a comer.", "es"),
        ("12 + 3 https://example.org/the/long/english/address", "it"),
        ("Demà anirem al mercat amb els nens.", "ca"),
        ("Amanhã vamos ao mercado com as crianças.", "pt"),
        ("Der Zug fährt morgen früh nach Berlin.", "de"),
        ("Поезд отправляется завтра утром.", "ru"),
        ("火车明天早上出发。", "zh"),
    ],
)
def test_the_main_languages_are_preferred_and_clear_others_are_named(identifier, text, lang, known):
    assert alone(identifier, text, known) == lang


def test_a_clear_paragraph_has_its_own_language_and_a_short_one_that_of_its_surroundings(identifier):
    paragraphs = [
        ENGLISH,
        ENGLISH,
        "Capitolo 1",
        ITALIAN,
        "No.",
        "OK, Mario",
        ITALIAN,
        "I don't know him.",
        ITALIAN,
    ]
    assert [lang for lang, _ in languages(identifier, paragraphs)] == "en en it it it it it en it".split()  # noqa: SIM905


def test_a_language_that_is_not_known_is_named_and_parsed_as_a_known_one(identifier):
    assert languages(identifier, [ITALIAN, ENGLISH, ITALIAN], ["it"]) == [
        ("it", None),
        ("it", "en"),
        ("it", None),
    ]


def test_a_long_paragraph_may_quote_a_sentence_but_not_a_whole_passage(identifier):
    found = languages(identifier, [" ".join([ITALIAN] * 20 + [ENGLISH] + [ITALIAN] * 20 + [ENGLISH] * 30)])
    assert [lang for lang, _ in found] == ["it"] * 41 + ["en"] * 30


def test_lines_without_signs_are_not_all_given_the_language_of_the_first(identifier):
    found = languages(identifier, ["\n".join([ENGLISH[:-1]] * 12 + [ITALIAN[:-1]] * 80)])
    assert [lang for lang, _ in found] == ["en"] * 12 + ["it"] * 80


def test_the_blocks_that_it_works_in_change_nothing(identifier, monkeypatch):
    paragraphs = [ITALIAN, "Bar", ENGLISH, "No.", "Le chat dort.", "12"] * 30
    expected = languages(identifier, paragraphs)
    monkeypatch.setattr(detection, "_BLOCK", 7)
    assert languages(identifier, paragraphs) == expected


def test_a_language_of_a_users_own_is_told_by_its_lexicon_and_nothing_is_foreign_to_it():
    identifier = Identifier(["it", "xx"], lambda _: {"zuka", "mek", "tola"})
    assert [alone(identifier, text, ["it", "xx"]) for text in ("Zuka mek tola.", ITALIAN)] == ["xx", "it"]
    assert alone(identifier, ENGLISH, ["xx"]) == "xx"


@pytest.mark.long
@treebank.needs_shared
@pytest.mark.parametrize("name", ["it_isdt", "en_ewt", "fr_sequoia", "es_gsd"])
def test_dev_sentences_are_told_alone_and_hardly_ever_switched_in_their_text(identifier, name):
    gold = treebank.dev(name)
    right = [alone(identifier, s.text, MANY) == name[:2] for s in gold if len(s.words) >= 5]
    switched = [choice != (name[:2], None) for choice in languages(identifier, [s.text for s in gold])]
    assert (sum(right) >= 0.99 * len(right), 200 * sum(switched) <= len(switched)) == (True, True)
