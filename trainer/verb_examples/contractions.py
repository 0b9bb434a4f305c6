"""English sentences with an auxiliary contracted, since treebanks seldom have `'s` and `'d` for `have`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fronda.ud.sentence import Sentence

_CONTRACTED = {"has": "'s", "had": "'d", "would": "'d"}
_LONGEST = 30


def contracted(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    for sentence in (sentence for sentence in sentences if len(sentence.words) <= _LONGEST):
        words = list(sentence.words)
        for before, word in zip(sentence.words, sentence.words[1:]):
            follows_subject = before.upos in ("PRON", "PROPN") and (before.deprel or "").startswith("nsubj")
            is_negated = word.id < len(words) and words[word.id].form.lower() in ("n't", "n’t")
            if word.deprel == "aux" and word.form in _CONTRACTED and follows_subject and not is_negated:
                words[word.id - 1] = replace(word, form=_CONTRACTED[word.form])
        if words != sentence.words:
            found = Sentence.from_words([word.form for word in words])
            yield replace(found, words=[replace(word, deps=None) for word in words])
