import pytest

from fronda.errors import InputError


@pytest.mark.parametrize(
    ("lang", "strings", "text", "expected"),
    [
        ("it", ["casa."], "Vede la casa. La nave apre.", "Vede|la|casa.|La|nave|apre|."),
        ("it", ["casa."], "Vede la casa.\n\nLa nave apre.", "Vede|la|casa. ‖ La|nave|apre|."),
        ("it", ["della"], "Parlo della casa del re.", "Parlo|della|casa|di|il|re|."),
        ("it", ["Sant'Agata Feltria"], "Vive a Sant’Agata  Feltria.", "Vive|a|Sant’Agata  Feltria|."),
        (
            "en",
            ["New York", "New York Times"],
            "The New York Times left New York.",
            "The|New York Times|left|New York|.",
        ),
        (
            "en",
            ["New York"],
            "A New Yorker loves New York's parks.",
            "A|New|Yorker|loves|New York|'s|parks|.",
        ),
        ("en", ["New York"], "It is New\n\nYork is old.", "It|is|New ‖ York|is|old|."),
        ("en", ["5", "org"], "See www.a.org for 4.5 hours.", "See|www.a.org|for|4.5|hours|."),
        ("en", ["Yahoo!"], "I use Yahoo! It is free.", "I|use|Yahoo! ‖ It|is|free|."),
        ("en", ["a a b"], "It is a a a b now.", "It|is|a|a a b|now|."),
    ],
)
def test_a_string_is_one_word_where_it_stands_between_token_boundaries(
    bundled, lang, strings, text, expected
):
    found = bundled.parse(text, lang=lang, keep_whole=strings)
    assert " ‖ ".join("|".join(sentence.forms) for sentence in found) == expected
    assert all(text[token.start : token.end] == token.text for sentence in found for token in sentence.tokens)


def test_it_holds_inside_each_raw_sentence_and_not_across_two(parser):
    found = parser.parse(
        sentences=["La nave vede", "la casa", ["la", "casa"]], keep_whole=["vede la", "la casa"], lang="it"
    )
    assert [sentence.forms for sentence in found] == [["La", "nave", "vede"], ["la casa"], ["la", "casa"]]


def test_it_holds_where_the_model_finds_the_words(parser):
    (sentence,) = parser.parse(
        sentences=["La nave della casa."], keep_whole=["della", "casa."], tokenizer="model"
    )
    assert sentence.forms[-2:] == ["della", "casa."]


def test_a_string_that_a_line_break_parts_is_one_row_of_conllu(parser):
    (sentence,) = parser.parse(
        "La nave vede La\nSpezia.", keep_whole=["La Spezia"], line_breaks="space", lang="it"
    )
    row = next(line for line in sentence.to_conllu().splitlines() if line.startswith("4\t")).split("\t")
    assert (row[1], row[-1]) == ("La Spezia", "SpaceAfter=No|SpacesInToken=La\\nSpezia")


@pytest.mark.parametrize(
    ("strings", "message"),
    [
        (["a"] * 1001, "keep_whole: .*1000"),
        (["a", " "], r"keep_whole\[1\]: .*blank"),
        (["a" * 101], "100 char"),
        ("a", "list"),
    ],
)
def test_a_wrong_list_is_refused(parser, strings, message):
    with pytest.raises(InputError, match=message):
        parser.parse("La nave.", keep_whole=strings)
