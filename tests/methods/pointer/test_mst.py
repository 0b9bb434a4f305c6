from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ufal.chu_liu_edmonds import chu_liu_edmonds as oracle

from fronda.errors import InputError
from fronda.methods.pointer import mst
from fronda.methods.pointer.constraints import allowed_arcs
from fronda.methods.pointer.layout import Layout
from fronda.methods.pointer.mst import BANNED, best_heads, best_trees
from fronda.ud.word import Word
from tests.support.checks import assert_tree
from tests.support.trees import all_trees

TREES = {size: list(all_trees(size)) for size in range(1, 6)}


@given(st.integers(1, 5), st.integers(0, 10**6), st.sampled_from([0, 0.3]), st.booleans())
def test_trees_come_in_the_order_that_enumeration_gives(size, seed, banned, has_ties):
    rng = np.random.default_rng(seed)
    scores = -rng.exponential(3, (size, size + 1)).round(0 if has_ties else 6)
    scores[:, 0] /= 10  # Every word would like to be the root.
    scores[(rng.random(scores.shape) < banned) | np.eye(size, size + 1, 1, bool)] = BANNED
    total = {heads: scores[range(size), heads].sum() for heads in TREES[size]}
    expected = sorted((score for score in total.values() if score > BANNED / 2), reverse=True)[:40]
    found = [(score, tuple(heads)) for score, heads in islice(best_trees(scores), 40)]
    assert [score for score, _ in found] == pytest.approx(expected)
    assert all(total[heads] == pytest.approx(score) for score, heads in found)
    assert len({heads for _, heads in found}) == len(found)


@given(st.integers(1, 120), st.integers(0, 10**6), st.sampled_from([0.02, 1]), st.sampled_from([0, 5]))
def test_the_best_tree_is_the_one_that_ufal_finds(size, seed, spread, root_bonus):
    scores = np.log(np.random.default_rng(seed).dirichlet(np.full(size + 1, spread), size).clip(1e-30))
    scores[:, 1:] -= root_bonus
    scores[np.eye(size, size + 1, 1, bool)] = BANNED
    square = np.vstack([np.zeros(size + 1), scores])
    square[1:, 0] -= 1e6  # It then takes a single root.
    score, heads = next(best_trees(scores))
    assert score == pytest.approx(scores[range(size), oracle(square)[0][1:]].sum())
    assert_tree([(head, "dep" if head else "root") for head in heads])


def test_few_classes_are_searched_when_the_best_heads_form_cycles(monkeypatch):
    scores = np.log(np.random.default_rng(0).dirichlet(np.full(201, 0.05), 200).clip(1e-30))
    scores[np.eye(200, 201, 1, bool)] = BANNED
    scores[1:, 0] -= 20
    solved, best = [], mst._best
    monkeypatch.setattr(mst, "_best", lambda narrowed: solved.append(1) or best(narrowed))
    assert len(list(islice(best_trees(scores), 4))) == 4
    assert len(solved) < 200


@given(
    st.lists(
        st.tuples(st.none() | st.integers(0, 5), st.sampled_from([None, "obj", "root"])),
        min_size=1,
        max_size=4,
    )
)
def test_constraints_leave_exactly_the_trees_that_satisfy_them(arcs):
    def satisfies(heads):
        return all(
            h in (None, head) and d in (None, "obj" if head else "root") for (h, d), head in zip(arcs, heads)
        )

    expected = list(filter(satisfies, TREES[len(arcs)]))
    words = [Word(i, "casa", head=head, deprel=deprel) for i, (head, deprel) in enumerate(arcs, 1)]
    if expected:
        allowed = allowed_arcs(words)
        assert [heads for heads in TREES[len(arcs)] if allowed[range(len(arcs)), heads].all()] == expected
    else:
        with pytest.raises(InputError, match=r"word \d \(casa\)"):
            allowed_arcs(words)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=6), st.integers(0, 10**6))
def test_each_sentence_of_a_batch_gets_the_tree_that_enumeration_finds_best(sizes, seed):
    rng, scores, expected = np.random.default_rng(seed), [], []
    for size in sizes:
        own = np.where(np.eye(size, size + 1, 1, bool), BANNED, -rng.exponential(3, (size, size + 1)))
        expected += max(TREES[size], key=lambda heads: own[range(len(own)), heads].sum())
        scores.append(np.pad(own, [(0, 0), (0, max(sizes) - size)], constant_values=BANNED))
    assert best_heads(np.concatenate(scores), Layout.of(np.array(sizes))).tolist() == expected
