"""What stands between the tokens of running text, recorded so that the text can be rebuilt from CoNLL-U."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from fronda.text.atoms import SEPARATOR
from fronda.text.lines import PARAGRAPH_BREAK
from fronda.text.patterns import Pattern
from fronda.ud.sentence import Sentence
from fronda.ud.word import Token

_GAP = rf"[{SEPARATOR}\p{{Cf}}]*"
_GAP_AFTER, _GAP_BEFORE = Pattern(_GAP), Pattern(_GAP, regex.REVERSE)
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def record_spacing(sentences: Sequence[Sentence], text: str) -> None:
    """Set the sentences' paragraphs, and each token's `space_after` and `misc`, from the text that they are in.

    The text's last token gets no SpaceAfter=No, which the format forbids before another document.
    """
    for sentence in sentences:
        start = sentence.tokens[0].start
        gap = _GAP_BEFORE.match(text, 0, start)[0]
        is_first = len(gap) == start
        sentence.begins_paragraph = is_first or bool(PARAGRAPH_BREAK.search(gap))
        for tokens in [sentence.tokens, *filter(None, (other.tokens for other in sentence.alternatives))]:
            for token, following in pairwise(tokens):
                _record(token, text[token.end : following.start])
            end = tokens[-1].end
            _record(tokens[-1], _GAP_AFTER.match(text, end)[0] if end < len(text) else " ")
            if is_first and gap:
                tokens[0].misc = "|".join(filter(None, [tokens[0].misc, f"SpacesBefore={_escaped(gap)}"]))
    number_paragraphs(sentences, -1)


def number_paragraphs(sentences: Sequence[Sentence], last: int) -> int:
    """Go on counting from the `last` paragraph before these sentences, and return their own last."""
    for sentence in sentences:
        sentence.paragraph = last = max(0, last + sentence.begins_paragraph)
    return last


def _record(token: Token, gap: str) -> None:
    token.space_after = bool(gap)
    token.misc = None if gap in (" ", "") else f"SpacesAfter={_escaped(gap)}"
    if (not token.text.isprintable() or "  " in token.text) and len(token.text.split()) > 1:
        inside = regex.sub(r"[\s|\\]", lambda match: _escaped(match[0]), token.text)
        token.misc = "|".join(filter(None, [token.misc, f"SpacesInToken={inside}"]))


def _escaped(gap: str) -> str:
    return "".join(_ESCAPES.get(character) or _code(character) for character in gap)


def _code(character: str) -> str:
    return f"\\u{ord(character):04X}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08X}"
