import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.errors import InputError
from fronda.ud import tree
from fronda.ud.formats import brackets
from tests.support import treebank
from tests.support.checks import assert_tree
from tests.support.trees import arcs, has_crossing, trees

TRAIN = ["Il", "treno", "parte"], [(2, "det"), (3, "nsubj"), (0, "root")]


def test_both_spellings_are_read_and_the_short_one_is_written():
    assert brackets.write(*TRAIN) == "[root[nsubj[det[Il]][treno]][parte]]"
    assert brackets.read("[root[nsubj[det[Il]][treno]][parte]]") == TRAIN
    assert brackets.read("[ROOT [NSUBJ [DET [Il]] [treno]] [parte]]\n") == TRAIN


@given(trees())
def test_words_always_come_back_and_so_does_a_projective_tree(case):
    forms, found = brackets.read(brackets.write(*case))
    assert forms == case[0]
    assert_tree(found)
    assert found == case[1] or has_crossing(case[1])


@given(arcs())
def test_lifting_leaves_no_crossing(arcs):
    assert not has_crossing(tree.lift(arcs))
    assert bool(tree.crossing([head for head, _ in arcs])) == has_crossing(arcs)


def test_a_crossing_arc_comes_back():
    forms = ["A", "hearing", "is", "held", "on", "it"]
    arcs = [(2, "det"), (4, "nsubj:pass"), (4, "aux"), (0, "root"), (6, "case"), (2, "nmod")]
    assert "[nmod^nsubj[" in brackets.write(forms, arcs)
    assert brackets.read(brackets.write(forms, arcs)) == (forms, arcs)


@pytest.mark.parametrize(
    "text",
    ["", "[a]", "[root[a]", "[root[a]]]", "[root[a][b]]", "[root[det[a]]]", "[det[a]]", "[root[a][root[b]]]"],
)
def test_what_is_no_tree_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"character \d+"):
        brackets.read(text)


@given(
    st.lists(
        st.sampled_from(["[root", "[det", "[obj^det", "[root^det", "[a]", "]", " ", "[", "^"]), max_size=14
    )
)
def test_anything_is_a_tree_or_is_refused(pieces):
    try:
        assert_tree(brackets.read("".join(pieces))[1])
    except InputError as error:
        assert "brackets" in str(error)


def test_a_label_that_is_only_a_mark_is_refused():
    """Found by fuzzing with atheris."""
    with pytest.raises(InputError):
        brackets.read("[root[a][^obj[b]]]")


def test_depth_is_no_limit():
    arcs = [(i, "obj" if i else "root") for i in range(3000)]
    assert brackets.read(brackets.write(["a"] * 3000, arcs))[1] == arcs


@pytest.mark.long
@treebank.needs_shared
def test_every_projective_tree_of_the_treebanks_survives():
    crossing = recovered = 0
    for sentence in treebank.shared("*/*.conllu"):
        forms, arcs = brackets.read(brackets.write(sentence.forms, sentence.arcs))
        words = tree.crossing([head for head, _ in sentence.arcs])
        assert forms == sentence.forms
        assert words or arcs == sentence.arcs
        crossing += len(words)
        recovered += sum(arcs[word - 1] == sentence.arcs[word - 1] for word in words)
    print(f"{recovered} of {crossing} crossing arcs come back")
    assert recovered > 0.9 * crossing
