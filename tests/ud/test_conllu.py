import pytest
from hypothesis import given

from fronda.errors import InputError
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from tests.support.trees import trees

SAMPLE = """\
# newdoc
# note = one
# note = two
# text = Parlo della casa.
1\tParlo\tparlare\tVERB\tV\tMood=Ind\t0\troot\t0:root\tOdd|A=1|A=2
2-3\tdella\t_\t_\t_\t_\t_\t_\t_\tX=y
2\tdi\t_\t_\t_\t_\t4\tcase\t_\t_
3\tla\t_\t_\t_\t_\t4\tdet\t_\t_
3.1\tmia\t_\t_\t_\t_\t_\t_\t4:det\t_
4\tcasa\t_\t_\t_\t_\t1\tobl\t_\tSpaceAfter=No
5\t.\t_\t_\t_\t_\t1\tpunct\t_\t_

"""


def test_everything_is_written_back_as_it_came():
    (sentence,) = Sentence.from_conllu(SAMPLE)
    assert sentence.forms == ["Parlo", "di", "la", "casa", "."]
    assert [(t.text, t.start, t.words) for t in sentence.tokens[:2]] == [
        ("Parlo", 0, [1]),
        ("della", 6, [2, 3]),
    ]
    assert conllu.write([sentence]) == SAMPLE


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: "\n \n" + text.replace("\n\n", "\n\t\n\n\n"),
    ],
)
def test_files_as_people_save_them_give_the_same(save):
    assert conllu.write(Sentence.from_conllu(save(SAMPLE * 2))) == SAMPLE * 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4\tcasa\t_", "4 casa _", "line 10: .*tabs"),
        ("4\tcasa", "7\tcasa", "line 10: ID 7"),
        ("\t1\tobl", "\tx\tobl", "line 10"),
        ("2-3", "2-9", "line 1: a multiword range"),
        ("4\tcasa", "4\t", "line 10: FORM is empty"),
    ],
)
def test_a_malformed_row_is_refused_by_line(old, new, message):
    with pytest.raises(InputError, match=message):
        list(Sentence.from_conllu(SAMPLE.replace(old, new)))


@given(trees())
def test_any_words_survive_writing_and_reading(case):
    text = Sentence.from_words(case[0]).with_arcs(case[1]).to_conllu()
    (sentence,) = Sentence.from_conllu(text)
    assert sentence.arcs == case[1]
    assert len(text.splitlines()) == len(case[0]) + 3
    assert all(
        a == b for a, b in zip(sentence.forms, case[0]) if b.isascii() and b.isprintable() and " " not in b
    )


def test_a_sentence_gives_heads_children_and_a_token_list():
    (sentence,) = Sentence.from_conllu(SAMPLE)
    verb, casa = sentence.words[0], sentence.words[3]
    assert (sentence.head(casa), sentence.head(verb)) == (verb, None)
    assert [word.form for word in sentence.children(casa)] == ["di", "la"]
    tokens = sentence.to_tokenlist()
    assert tokens.metadata["text"] == "Parlo della casa."
    assert tokens.to_tree().token["feats"] == verb.features == {"Mood": "Ind"}
