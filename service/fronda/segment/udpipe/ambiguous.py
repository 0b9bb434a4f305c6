"""`LANG.json`: tokens that are several words in one place and one word in another, as French `des` is.

UDPipe splits such a token everywhere. The two tokens before it usually tell which it is.
"""

from fronda.ud.word import Span

Wholes = dict[str, dict[str, float]]
"""For each such token, by feature, the log-odds of its being one word."""


def rejoin(spans: list[Span], text: str, wholes: Wholes) -> list[Span]:
    """One sentence's tokens, with those that are single words here made whole again."""
    found = list(spans)
    for i, (start, end, parts) in enumerate(spans):
        if parts and (odds := wholes.get(text[start:end].lower())):
            before = [text[first:last] for first, last, _ in spans[max(0, i - 2) : i]]
            if sum(odds.get(feature, 0) for feature in _features(before)) > 0:
                found[i] = start, end, ()
    return found


def _features(before: list[str]) -> list[str]:
    *_, earlier, last = ["", "", *map(str.lower, before)]
    return [last, f"…{last[-3:]}", f"{last[-2:]}…", f"{earlier} …"]
