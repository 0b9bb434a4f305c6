"""Where to cut running text that goes on too long without a sentence end."""

from fronda.ud.sentence import Sentence
from fronda.ud.word import Token

_STRENGTH = dict.fromkeys(".!?…。！？", 5) | dict.fromkeys(";:；：", 4) | dict.fromkeys(",，、—–)", 2)


def split(sentence: Sentence, limit: int) -> list[Sentence]:
    """Pieces of at most `limit` words and of like length, cut at the strongest break within reach."""
    tokens, offset = sentence.tokens, sentence.tokens[0].start

    def strength(cut: int) -> int:
        before, after = tokens[cut - 1], tokens[cut]
        line_break = "\n" in sentence.text[before.end - offset : after.start - offset]
        mark = max(_STRENGTH.get(before.text[-1], 0), 3 * line_break, after.text[0].isupper())
        return 2 * mark + before.space_after

    def words(first: Token, last: Token) -> int:
        return last.words[-1] - first.words[0] + 1

    pieces, start = [], 0
    while start < len(tokens):
        end, left = len(tokens), words(tokens[start], tokens[-1])
        if left > limit and start + 1 < end:
            even = left / -(-left // limit)
            sizes = {
                cut: words(tokens[start], tokens[cut - 1])
                for cut in range(start + 1, min(end, start + limit + 1))
            }
            cuts = [cut for cut, size in sizes.items() if even / 2 <= size <= min(limit, left - even / 2)]
            end = max(cuts, key=lambda cut: (strength(cut), -abs(sizes[cut] - even)), default=start + 1)
        spans = [(token.start, token.end, sentence.parts(token)) for token in tokens[start:end]]
        pieces.append(sentence.with_words_of(Sentence.from_spans(sentence.text, spans, offset)))
        pieces[-1].tokens[-1].space_after = tokens[end - 1].space_after
        start = end
    return pieces
