"""From sampled passages to the network's inputs and targets, by the code that reads users' text."""

from typing import NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor

from fronda.segment.neural.inputs import SPACE, Inputs
from fronda.segment.neural.network import SENTENCE_END, Batch
from fronda.segment.neural.rules import Rules
from fronda.store.segmenter import SegmenterSpec
from fronda.text.atoms import ATOM_OR_WHOLE
from fronda.ud.word import UPOS
from fronda_trainer.objective import IGNORE
from fronda_trainer.segmenter.corpus import Corpus
from fronda_trainer.segmenter.tokens import PARAGRAPH, Token, with_gap

_TAGS = {tag: row for row, tag in enumerate(UPOS)}
_WEIGHTS = (2.0, 4.0, 2.0)  # of the three decisions
# To cut clean prose where it has no sign is worse than to miss such an end, except among a post's hashtags and links.
_BARE = regex.compile(r"[\w--\p{Thai}]", regex.V1)  # Thai has no sign for it.
_BARE_END, _POST_ATOMS = 0.2, 25


class Targets(NamedTuple):
    """For each atom. A rule or a tag that is not known is IGNORE."""

    decisions: Tensor
    weights: Tensor
    """[atoms, 3] each. A decision that is not known has the weight 0."""
    rules: Tensor
    fitting: Tensor
    """[atoms that have a rule, rules]: those that it is chosen among."""
    tags: Tensor


class Examples:
    """Draws batches from a corpus."""

    def __init__(self, corpus: Corpus, spec: SegmenterSpec, atoms: int) -> None:
        self._corpus, self._atoms = corpus, atoms
        self._treebanks = {name: row for row, name in enumerate(spec.treebanks)}
        self._rule_rows = {rule: row for row, rule in enumerate(spec.rules)}
        self._rules = {
            lang: Rules({row: spec.rules[row] for row in language.rules})
            for lang, language in spec.languages.items()
        }

    def draw(self) -> tuple[Batch, Targets]:
        tokens, lasts, treebanks, languages = list[Token](), list[int](), list[int](), list[str]()
        while len(tokens) < self._atoms:
            lang, treebank, sentences = self._corpus.sample()
            for sentence in [*sentences[:-1], with_gap(sentences[-1], PARAGRAPH)]:
                tokens += sentence
                lasts.append(len(tokens) - 1)
            treebanks += [self._treebanks[treebank]] * (len(tokens) - len(treebanks))
            languages += [lang] * (len(tokens) - len(languages))
        texts, gaps, tags, rules, doubts, may_end = zip(*tokens)
        text = "".join(map(str.__add__, texts, gaps))
        inputs = Inputs.read(
            text, [match.span() for match in ATOM_OR_WHOLE.finditer(text)][: self._atoms], "auto"
        )

        gap_sizes = np.array(list(map(len, gaps)))
        ends = (np.array(list(map(len, texts))) + gap_sizes).cumsum() - gap_sizes
        token = ends.searchsorted(inputs.ends).clip(max=len(ends) - 1)  # the one that each atom ends in
        is_last, is_doubtful = ends[token] == inputs.ends, np.array(doubts)[token]
        # Even a doubtful token ends at a space, unless it may be a part of a number.
        surely_ends = is_last & (gap_sizes[token] > 0) & ~np.char.isdecimal(np.array(texts, "U1"))[token]
        ends_sentence = np.zeros(len(tokens), int)
        ends_sentence[np.array(may_end)], ends_sentence[lasts] = IGNORE, 1
        is_multiword = is_last & np.array([rule is not None for rule in rules])[token]
        decisions = [
            np.where(is_doubtful & ~surely_ends, IGNORE, is_last),
            np.where(is_last, ends_sentence[token], 0),
            np.where(is_doubtful, IGNORE, is_multiword),
        ]

        is_bare = np.array([bool(_BARE.match(text, end - 1)) for end in inputs.ends.tolist()]) & (
            inputs.gaps == SPACE
        )
        is_in_post = np.convolve(inputs.is_whole, np.ones(_POST_ATOMS), "same") > 0
        weights = np.where(np.stack(decisions, 1) == IGNORE, 0, _WEIGHTS).astype(np.float32)
        weights[is_bare & ~is_in_post & (decisions[SENTENCE_END] == 1), SENTENCE_END] *= _BARE_END

        rule_rows, fitting = np.full(len(token), IGNORE), list[np.ndarray]()
        for atom in (is_multiword & ~is_doubtful).nonzero()[0]:
            i = token[atom]
            rows = list(self._rules[languages[i]].fitting(texts[i]))
            if len(rows) > 1 and self._rule_rows.get(rules[i]) in rows:
                rule_rows[atom] = self._rule_rows[rules[i]]
                fitting.append(np.bincount(rows, minlength=len(self._rule_rows)))
        masks = np.array(fitting, bool).reshape(len(fitting), len(self._rule_rows))
        targets = (
            np.stack(decisions, 1).clip(min=0).astype(np.float32),
            weights,
            rule_rows,
            masks,
            np.array([_TAGS.get(tag, IGNORE) for tag in tags])[token],
        )
        batch = inputs.forms, inputs.gaps, np.array(treebanks)[token]
        return Batch(inputs.features, *map(torch.from_numpy, batch)), Targets(*map(torch.from_numpy, targets))
