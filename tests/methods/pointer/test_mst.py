from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fronda.errors import InputError
from fronda.methods.pointer import mst
from fronda.methods.pointer.constraints import allowed_arcs
from fronda.methods.pointer.mst import BANNED, best_trees
from fronda.ud.word import Word


def all_trees(size):
    for heads in product(range(size + 1), repeat=size):
        reached = {0}
        for _ in heads:
            reached |= {word for word, head in enumerate(heads, 1) if head in reached}
        if heads.count(0) == 1 and len(reached) == size + 1:
            yield heads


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


def test_few_classes_are_searched_when_the_best_heads_form_cycles(monkeypatch):
    scores = np.log(np.random.default_rng(0).dirichlet(np.full(201, 0.05), 200).clip(1e-30))
    scores[np.eye(200, 201, 1, bool)] = BANNED
    scores[1:, 0] -= 20
    solved, best = [], mst._best
    monkeypatch.setattr(search, "_best", lambda narrowed: solved.append(1) or best(narrowed))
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
