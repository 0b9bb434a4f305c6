"""Decoding so that a word's UPOS, its relation and its neighbours in the tree agree, as the language's data demands.

The arrays hold the words of any number of sentences. A head is the place of its word there, or -1 for a root.
"""

from collections.abc import Sequence

import numpy as np

from fronda.methods.pointer.language import FORBIDDEN, Language
from fronda.methods.pointer.layout import Layout

_ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "vocative", "dislocated", "expl", "nmod")
_ROUNDS = 6


def choose(
    language: Language, forms: Sequence[str], heads: np.ndarray, labels: np.ndarray, tags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's relation and UPOS, from their log-probabilities. `labels` is changed, as choices are ruled out."""
    tags = tags.copy()
    labels[np.ix_(heads > np.arange(len(heads)), language.is_head_first)] += FORBIDDEN
    for _ in range(_ROUNDS):
        label, tag = _jointly(language, heads, labels, tags)
        faults = _ban_auxiliaries(language, forms, label, tag, labels, tags)
        faults += _ban_repeats(language, heads, label, labels)
        faults += _ban_obliques(language, heads, label, tag, labels)
        if not faults:
            break
    return label, tag


def misattached(language: Language, heads: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The words whose head may not have such a dependent, as an auxiliary may not have a subject."""
    return ((heads >= 0) & ~language.may_depend[label[heads], label]).nonzero()[0]


def crossing_signs(language: Language, layout: Layout, heads: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The punctuation marks whose arc crosses another, where none may. These `heads` count in each sentence."""
    (signs,) = (
        language.is_one_of("punct")[label] & language.constraints.has_projective_punctuation
    ).nonzero()
    padded = np.tile(np.arange(1, layout.sizes.max() + 1), (len(layout.sizes), 1))
    padded[layout.sentences, layout.ids - 1] = heads
    return signs[crossing(padded[layout.sentences[signs]], layout.ids[signs], heads[signs])]


def crossing(heads: np.ndarray, words: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Whether the arc from each of `words` to its candidate head would cross another word's. They broadcast.

    The last axis of `heads` is a sentence, whose words count from 1, and whose root hangs from 0.
    """
    own = np.arange(1, heads.shape[-1] + 1)
    left, right = np.minimum(own, heads), np.maximum(own, heads)
    low, high = np.minimum(words, candidates)[..., None], np.maximum(words, candidates)[..., None]
    crosses = ((left < low) & (low < right) & (right < high)) | (
        (low < left) & (left < high) & (high < right)
    )
    return crosses.any(-1)


def _jointly(
    language: Language, heads: np.ndarray, labels: np.ndarray, tags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best pairs that agree. The first word of a fixed expression has the whole's relation, whatever its UPOS."""
    label, tag = labels.argmax(1), tags.argmax(1)
    disagrees = language.agreement[label, tag] < 0
    disagrees[heads[language.is_one_of("fixed")[label] & (heads >= 0)]] = False
    if len(words := disagrees.nonzero()[0]):
        pairs = labels[words, :, None] + tags[words, None, :] + language.agreement
        label[words], tag[words] = np.divmod(pairs.reshape(len(words), -1).argmax(1), tags.shape[1])
    return label, tag


def _ban_auxiliaries(
    language: Language,
    forms: Sequence[str],
    label: np.ndarray,
    tag: np.ndarray,
    labels: np.ndarray,
    tags: np.ndarray,
) -> int:
    """Only the language's auxiliaries are AUX, and only its copulas are `cop`."""
    auxiliaries, copulas, faults = language.constraints.auxiliaries, language.constraints.copulas, 0
    if auxiliaries is None or copulas is None or "AUX" not in language.upos:
        return 0
    is_copula = language.is_one_of("cop")[label]
    may_be = language.lemmatizer.may_be
    for word in (is_copula | (tag == language.upos.index("AUX"))).nonzero()[0].tolist():
        upos = language.upos[tag[word]]
        if upos == "AUX" and not may_be(forms[word], upos, auxiliaries) and tags[word, tag[word]] > FORBIDDEN:
            tags[word, tag[word]] = FORBIDDEN / 2
        elif is_copula[word] and not may_be(forms[word], upos, copulas):
            labels[word, label[word]] = FORBIDDEN
        else:
            continue
        faults += 1
    return faults


def _ban_repeats(language: Language, heads: np.ndarray, label: np.ndarray, labels: np.ndarray) -> int:
    """Of two subjects or two objects, the one that loses less by it takes another relation."""
    group = language.unique[label]
    (words,) = (group >= 0).nonzero()
    keys = heads[words] * len(language.constraints.unique) + group[words]
    values, counts = np.unique(keys, return_counts=True)
    for key in values[counts > 1]:
        rivals = words[keys == key]
        is_inside = language.unique == group[rivals[0]]
        margins = labels[rivals][:, is_inside].max(1) - labels[rivals][:, ~is_inside].max(1)
        labels[np.ix_(np.delete(rivals, margins.argmax()), is_inside)] = FORBIDDEN
    return int((counts > 1).sum())


def _ban_obliques(
    language: Language, heads: np.ndarray, label: np.ndarray, tag: np.ndarray, labels: np.ndarray
) -> int:
    """A nominal that is no predicate has `nmod`, not `obl`."""
    if not language.constraints.has_obliques_only_in_clauses:
        return 0
    is_oblique = language.is_one_of("obl")
    is_argument = language.is_one_of(*_ARGUMENTS)[label] & language.is_nominal[tag]
    is_argument[heads[language.is_one_of("cop", "nsubj", "csubj")[label] & (heads >= 0)]] = False
    (words,) = (is_oblique[label] & (heads >= 0) & is_argument[heads]).nonzero()
    labels[np.ix_(words, is_oblique)] = FORBIDDEN
    return len(words)
