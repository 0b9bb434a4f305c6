"""All the data of a run, and endless augmented paragraphs from it."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import fmean

from fronda.store.segmenter import EditRule
from fronda.text.atoms import WHOLE
from fronda_trainer.segmenter.clitics import Clitics
from fronda_trainer.segmenter.gold import read_gold
from fronda_trainer.segmenter.layout import Layout
from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.raw_text import RawText
from fronda_trainer.segmenter.recipe import SegmenterRecipe
from fronda_trainer.segmenter.tokens import PARAGRAPH, Tokens, with_gap
from fronda_trainer.segmenter.word_noise import WordNoise
from fronda_trainer.treebank import Treebank

_PASSAGE_TOKENS = (10, 60, 120, 200)


@dataclass(frozen=True)
class Source:
    """A treebank, or a language's raw text."""

    name: str
    lang: str
    sentences: list[Tokens]
    is_raw: bool = False

    @cached_property
    def is_posts(self) -> bool:
        """Whether it is of tweets or the like, whose layout is real already."""
        some = self.sentences[:: 1 + len(self.sentences) // 200]
        return fmean(any(WHOLE.fullmatch(token.text) for token in tokens) for tokens in some) > 0.5

    @property
    def tokens(self) -> int:
        return sum(map(len, self.sentences))


class Corpus:
    """Samples each source by the root of its size, times its weight in the recipe."""

    def __init__(
        self, treebanks: Sequence[Treebank], texts: Mapping[str, str], recipe: SegmenterRecipe
    ) -> None:
        self._recipe, self._rng = recipe, random.Random(recipe.seed)
        self.sources = [Source(t.name, t.lang, read_gold(t)) for t in treebanks if recipe.weight(t.name)]
        self.follows = {source.lang: source.name for source in reversed(self.sources)}
        self.follows |= {
            s.lang: s.name for s in reversed(self.sources) if s.name.startswith(tuple(recipe.follow))
        }
        self.rules = dict[str, list[EditRule]]()
        """By language."""
        self._noise, self._layouts = dict[str, WordNoise](), dict[str, Layout]()
        for lang in self.follows:
            self._add_language(lang, texts.get(lang, ""))
        self._shares = list(accumulate(recipe.weight(s.name) * s.tokens**0.5 for s in self.sources))

    def _add_language(self, lang: str, text: str) -> None:
        lexicon = Lexicon(
            (s for source in self.sources if source.lang == lang for s in source.sentences), text
        )
        clitics = Clitics(lang, lexicon)
        found = (rule for counts in lexicon.rules.values() for rule in counts if rule)
        self.rules[lang] = sorted({*found, *clitics.rules()})
        self._noise[lang], self._layouts[lang] = (
            WordNoise(lexicon, clitics, self._rng),
            Layout(lexicon, self._rng),
        )
        if sentences := list(RawText(lexicon, clitics).sentences(text)):
            self.sources.append(Source(f"{lang}_raw", lang, sentences, is_raw=True))

    def sample(self) -> tuple[str, str, list[Tokens]]:
        """A language, the treebank whose embedding is to be used, and a passage."""
        rng, recipe = self._rng, self._recipe
        (source,) = rng.choices(self.sources, cum_weights=self._shares)
        at, room, sentences = (
            rng.randrange(len(source.sentences)),
            rng.choice(_PASSAGE_TOKENS),
            list[Tokens](),
        )
        is_shuffled = source.is_posts or rng.random() < recipe.shuffle
        while room > 0:
            tokens = source.sentences[at]
            if (is_shuffled or (source.is_raw and rng.random() < 0.5)) and tokens[-1].gap == PARAGRAPH:
                tokens = with_gap(tokens, " ") if tokens[-1].tag == "PUNCT" or not source.is_raw else tokens
            noise = self._noise[source.lang]
            tokens = noise.swap(tokens) if rng.random() < recipe.word_swap and not source.is_raw else tokens
            sentences.append(noise(tokens) if rng.random() < recipe.word_noise else tokens)
            at = rng.randrange(len(source.sentences)) if is_shuffled else (at + 1) % len(source.sentences)
            room -= len(tokens)
        is_followed = source.is_raw or source.is_posts or rng.random() < recipe.style_dropout
        if not source.is_posts or rng.random() < 0.2:
            sentences = self._layouts[source.lang](sentences)
        return source.lang, self.follows[source.lang] if is_followed else source.name, sentences
