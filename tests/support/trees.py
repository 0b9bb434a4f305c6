"""Hypothesis strategies for words and trees."""

from itertools import product

from hypothesis import strategies as st

AWKWARD = [
    "[",
    "]",
    "][",
    "-LRB-",
    "-RRB",
    "-",
    "-HYPH-",
    ":)",
    "</s>",
    "<|endoftext|>",
    "#",
    "_",
    "1-2",
    "12 000",
]
AWKWARD += ["root", "nsubj", "^", "<b>", "&", "▁", "'s", "\u200b", "\x00", "👨‍👩‍👧", "e\u0301", "שלום", "汉"]

forms = st.one_of(
    st.sampled_from(AWKWARD),
    st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=3).map("".join),
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=6),
).filter(lambda form: form.strip() and "\t" not in form and form.splitlines() == [form])


@st.composite
def arcs(draw, most=9):
    """Any tree, crossing arcs included."""
    order = draw(st.integers(1, most).flatmap(lambda size: st.permutations(range(1, size + 1))))
    found = {order[0]: (0, "root")}
    for i, word in enumerate(order[1:], 1):
        found[word] = (
            draw(st.sampled_from(order[:i])),
            draw(st.sampled_from(["nsubj", "obj", "acl:relcl", "det"])),
        )
    return [found[word] for word in sorted(found)]


@st.composite
def trees(draw, most=9):
    tree = draw(arcs(most))
    return draw(st.lists(forms, min_size=len(tree), max_size=len(tree))), tree


def all_trees(size):
    """The heads of every tree over so many words."""
    for heads in product(range(size + 1), repeat=size):
        reached = {0}
        for _ in heads:
            reached |= {word for word, head in enumerate(heads, 1) if head in reached}
        if heads.count(0) == 1 and len(reached) == size + 1:
            yield heads


def has_crossing(arcs):
    spans = [sorted((word, head)) for word, (head, _) in enumerate(arcs, 1)]
    return any(a < c < b < d for a, b in spans for c, d in spans)
