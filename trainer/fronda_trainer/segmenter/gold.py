"""A treebank's sentences as training data."""

import re
from statistics import fmean

from fronda.text.atoms import WHOLE, is_blank
from fronda.ud.sentence import Sentence
from fronda_trainer.segmenter.edit_rules import induce
from fronda_trainer.segmenter.tokens import PARAGRAPH, Token, Tokens, with_gap
from fronda_trainer.treebank import Treebank, begins_paragraph

_CLINGS_LEFT = re.compile(r"[.,;:!?…)\]»”%]+")
_CLINGS_RIGHT = re.compile(r"[(\[«“¿¡]|\w+['’]")
_STOP = re.compile(r"[.!?…]+")


def read_gold(treebank: Treebank) -> list[Tokens]:
    sentences = [tokens for sentence in treebank.sentences for tokens in [_tokens(sentence)]]
    if fmean(not token.gap for tokens in sentences for token in tokens) < 0.01:
        sentences = list(map(_respaced, sentences))
    # Only a script without spaces has none between its sentences.
    gap = " " * (fmean(bool(token.gap) for tokens in sentences for token in tokens) > 0.08)
    found = list[Tokens]()
    for sentence, tokens in zip(treebank.sentences, sentences):
        if not tokens:
            continue
        tokens = with_gap(_doubt_inner_stops(tokens), gap)
        if found and begins_paragraph(sentence):
            found[-1] = with_gap(found[-1], PARAGRAPH)
        elif found and _goes_on(found[-1][-1].text, tokens[0].text):
            tokens = found.pop() + tokens
        found.append(tokens)
    return found


def _tokens(sentence: Sentence) -> Tokens:
    tokens = []
    for token in sentence.tokens:
        words = [sentence.words[i - 1] for i in token.words]
        rule = induce(token.text, sentence.parts(token), [w.upos for w in words]) if len(words) > 1 else None
        if not is_blank(token.text):
            tokens.append(Token(token.text, " " * token.space_after, words[0].upos, rule))
    return tokens


def _respaced(tokens: Tokens) -> Tokens:
    """With the usual spacing, for a treebank that does not record its own."""
    spaced, is_quoted = list[Token](), False
    for token in tokens:
        is_quote = token.text == '"'
        if spaced and (_CLINGS_LEFT.fullmatch(token.text) or (is_quote and is_quoted)):
            spaced[-1] = spaced[-1]._replace(gap="")
        is_quoted ^= is_quote
        clings = _CLINGS_RIGHT.fullmatch(token.text) or (is_quote and is_quoted)
        spaced.append(token._replace(gap="") if clings else token)
    return spaced


def _goes_on(last: str, following: str) -> bool:
    """Whether to join two sentences. Some treebanks end one at every semicolon and colon, and some at none."""
    return (last in ";:" and following[0].islower()) or (last == ":" and following in '"«“')


def _doubt_inner_stops(tokens: Tokens) -> Tokens:
    """A post is one tree, whatever it holds. With no hashtag, handle or link to show that, it would mislead."""
    inner = [i for i, t in enumerate(tokens[:-1]) if _STOP.fullmatch(t.text) and tokens[i + 1].text.istitle()]
    if not inner or any(WHOLE.fullmatch(token.text) for token in tokens):
        return tokens
    return [token._replace(may_end=True) if i in inner else token for i, token in enumerate(tokens)]
