"""The sequences of words that a tree may have. Given words are the lattice with one path."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from fronda.methods.bracket.prompt import leaf
from fronda.store.manifest import Prompt
from fronda.text.atoms import MOST_ATOMS, atoms, is_unbreakable
from fronda.text.normalize import MAX_LENGTH, normalize_phrase, normalize_word
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from fronda.ud.word import Span

_Choice = tuple[tuple[str, ...], int, Span]


class Lattice:
    """A word lattice: a graph whose edges are leaves, and whose paths are the possible word sequences."""

    def __init__(self, sentence: Sentence, prompt: Prompt) -> None:
        self._prompt = prompt
        self._sentence = sentence
        self.edges = self._link()
        """For each node, the leaves that may come next and the later node that each leads to."""

    def _link(self) -> list[list[tuple[str, int]]]:
        return [[(self._leaf(word.form), word.id)] for word in self._sentence.words] + [[]]

    def _leaf(self, form: str) -> str:
        return brackets.escape(leaf(self._prompt, form))

    def sentence(self, leaves: Sequence[str]) -> Sentence:
        """The sentence, as it was typed, whose words the model wrote as `leaves`."""
        return self._sentence


class RawLattice(Lattice):
    """The lattice of every tokenization, for a model that finds the words itself.

    The sentence's own tokens are one path among many.
    """

    def __init__(
        self,
        sentence: Sentence,
        prompt: Prompt,
        multiwords: dict[str, list[str]],
        keep_whole: Collection[str] = (),
    ) -> None:
        self._known, self._keep_whole = multiwords, keep_whole
        super().__init__(sentence, prompt)

    def _link(self) -> list[list[tuple[str, int]]]:
        self._tokens = list(self._candidates())
        edges = defaultdict(list)  # A node is a cut, and the words of a multiword token that follow it.
        for cut, choices in enumerate(self._tokens):
            for leaves, target, _ in choices:
                nodes = [(cut, i, leaves) if i else (cut, 0, ()) for i in range(len(leaves))]
                for text, node, following in zip(leaves, nodes, [*nodes[1:], (target, 0, ())]):
                    edges[node].append((text, following))
        order = {node: i for i, node in enumerate(sorted([*edges, (len(self._tokens), 0, ())]))}
        return [[(text, order[following]) for text, following in edges[node]] for node in order]

    def _candidates(self) -> Iterator[list[_Choice]]:
        """For each cut in the text, the tokens that may begin there: leaves, next cut and span."""
        tokens = self._sentence.tokens
        proposed = {(token.start, token.end): self._sentence.parts(token) for token in tokens}
        pieces = [
            (token.start + start, token.text[start:end], whole)
            for token in tokens
            for whole in [is_unbreakable(token.text) or normalize_phrase(token.text) in self._keep_whole]
            for start, end in ([(0, len(token.text))] if whole else atoms(token.text))
        ]
        for cut, (start, _, alone) in enumerate(pieces):
            choices, text = list[_Choice](), ""
            for target, (at, piece, whole) in enumerate(pieces[cut : cut + MOST_ATOMS], cut + 1):
                if text and (alone or whole or at != start + len(text)):
                    break
                text += piece
                end = start + len(text)
                if whole or len(text) <= MAX_LENGTH:
                    known = () if whole else self._multiwords(text)
                    for parts in dict.fromkeys([(), proposed.get((start, end), ()), *known]):
                        choices.append((tuple(map(self._leaf, parts or [text])), target, (start, end, parts)))
            yield choices

    def _multiwords(self, text: str) -> Iterator[tuple[str, ...]]:
        if parts := self._known.get(normalize_word(text).lower()):
            yield tuple(parts)
            if text[0].isupper():
                yield parts[0].capitalize(), *parts[1:]
            if text.isupper():
                yield tuple(part.upper() for part in parts)

    def sentence(self, leaves: Sequence[str]) -> Sentence:
        written = tuple(map(brackets.escape, leaves))
        paths: list[dict[int, list[Span]]] = [{0: []}, *({} for _ in self._tokens)]  # by cut, by leaves used
        for cut, choices in enumerate(self._tokens):
            for used, spans in paths[cut].items():
                for texts, target, span in choices:
                    if written[used : used + len(texts)] == texts:
                        paths[target].setdefault(used + len(texts), [*spans, span])
        first = self._sentence.tokens[0]
        offset = first.start - self._sentence.text.index(first.text)
        found = Sentence.from_spans(self._sentence.text, paths[-1][len(written)], offset)
        return replace(self._sentence, tokens=found.tokens, words=found.words)
