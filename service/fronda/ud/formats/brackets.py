"""Trees as brackets: `[root[nsubj[det[Il]][treno]][parte]]`.

A node is its relation, its left dependents, its own word and its right dependents. The spelling
with capitals and spaces, `[ROOT [NSUBJ [DET [Il]] [treno]] [parte]]`, is read too.
"""

import re
from collections.abc import Sequence

from fronda.errors import InputError
from fronda.ud import tree
from fronda.ud.word import Arc, SentenceLike

_ESCAPES = {"[": "-LRB-", "]": "-RRB-", "-": "-HYPH-"}
_UNESCAPES = {name: character for character, name in _ESCAPES.items()}
# A hyphen is escaped only where it would otherwise begin one of the three names.
_TO_ESCAPE = re.compile(r"[\[\]]|-(?=(?:LRB|RRB|HYPH)[-\[\]])")
_TO_UNESCAPE = re.compile("|".join(_UNESCAPES))
_PIECE = re.compile(r"\s*(?:\[(?P<word>[^\[\]]+)\]|\[\s*(?P<label>[^\[\]\s^][^\[\]\s]*)\s*(?=\[)|\])")


def escape(form: str) -> str:
    return form if form.isalnum() else _TO_ESCAPE.sub(lambda match: _ESCAPES[match[0]], form)


def unescape(leaf: str) -> str:
    return _TO_UNESCAPE.sub(lambda match: _UNESCAPES[match[0]], leaf)


def write(forms: Sequence[str], arcs: Sequence[Arc]) -> str:
    """Any tree as brackets; crossing arcs are lifted and marked."""
    arcs = tree.lift(arcs)
    children = tree.dependents([head for head, _ in arcs])
    pieces, todo = [], list[int | str](children[0])
    while todo:
        node = todo.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        pieces.append("[" + arcs[node - 1][1])
        inside = sorted([*children[node], node], reverse=True)
        todo += ["]", *(f"[{escape(forms[node - 1])}]" if word == node else word for word in inside)]
    return "".join(pieces)


def line(sentence: SentenceLike) -> str:
    """A sentence's tree on one line, whatever its words hold. It is empty if there are none."""
    return " ".join(write(sentence.forms, sentence.arcs).splitlines())


def read(text: str) -> tuple[list[str], list[Arc]]:
    """The words and arcs of one bracketed tree, with marked arcs lowered."""
    labels: list[str] = []  # These three go by node, in the order of opening.
    parents: list[int | None] = []
    word_of: dict[int | None, int] = {None: 0}
    forms, nodes, stack = list[str](), list[int](), list[int]()
    at, end = 0, len(text.rstrip())

    def broken(problem: str) -> InputError:
        return InputError(f"brackets, character {at + 1}: {problem}")

    while at < end:
        piece = _PIECE.match(text, at)
        if not piece:
            raise broken("expected [relation, [word] or ]")
        if not stack and (labels or not piece["label"]):
            raise broken("this is outside the tree")
        if label := piece["label"]:
            if (re.split(r"[:^]", label.lower())[0] == "root") == bool(stack):
                raise broken("the outermost node, and no other, must be root")
            parents.append(stack[-1] if stack else None)
            stack.append(len(labels))
            labels.append(label.lower())
        elif piece["word"]:
            if stack[-1] in word_of:
                raise broken("a node has two words")
            forms.append(unescape(piece["word"]))
            nodes.append(stack[-1])
            word_of[stack[-1]] = len(forms)
        elif stack.pop() not in word_of:
            raise broken("a node has no word")
        at = piece.end()
    if stack or not forms:
        raise broken("the tree is not finished")
    return forms, tree.lower([(word_of[parents[node]], labels[node]) for node in nodes])
