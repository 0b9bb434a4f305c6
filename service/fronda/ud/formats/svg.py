"""Arc diagrams. They use attributes and no style sheet, so that they leave the page around them alone.

The `data-` attributes give the viewer the geometry that it needs to wrap a diagram into rows.
"""

from collections.abc import Iterator, Sequence
from html import escape

from fronda.ud.formats.layout import LABEL_SIZE, WORD_SIZE, Arc, Layout, shown, width
from fronda.ud.word import SentenceLike, Word

_LEVEL = 22
_BELOW = 76  # for the word, its UPOS and its multiword token
_PAPER, _INK, _ARC, _QUIET = "#fff", "#1c2420", "#1f6f4a", "#5c6862"


def write(sentences: Sequence[SentenceLike]) -> str:
    """One picture, with the sentences that have words one under another."""
    parts, full_width, y = [], 1.0, 0
    for sentence in sentences:
        if sentence.words:
            layout = Layout(sentence)
            y += (layout.top + 1) * _LEVEL  # Arcs rise from here, and the words hang below.
            parts += [
                f'<g class="sentence" transform="translate(0 {y})">',
                *_diagram(sentence, layout),
                "</g>",
            ]
            full_width, y = max(full_width, layout.width), y + _BELOW
    size = f"{full_width:.0f}", max(y, 1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" '
        f'font-family="system-ui, sans-serif" font-size="{LABEL_SIZE}" text-anchor="middle">'
        f'<rect class="paper" width="100%" height="100%" fill="{_PAPER}"/>{"".join(parts)}</svg>\n'
    )


def _diagram(sentence: SentenceLike, layout: Layout) -> Iterator[str]:
    # Every label is drawn after every line, so that a crossing arc passes behind it.
    yield from (_line(arc, word) for arc, word in zip(layout.arcs, sentence.words))
    yield from (_label(arc, word) for arc, word in zip(layout.arcs, sentence.words))
    for word in sentence.words:
        x = layout.centres[word.id]
        yield f'<g class="word" data-id="{word.id}" data-width="{layout.widths[word.id - 1]:.0f}">'
        yield _text("form", x, 20, word.form, _INK, f' font-size="{WORD_SIZE}"')
        yield _text("upos", x, 37, word.upos, _QUIET) if word.upos else ""
        yield "</g>"
    for token in sentence.tokens:
        if len(token.words) > 1:
            edges = [
                layout.centres[i] + side * layout.widths[i - 1] / 2 for i in token.words for side in (-1, 1)
            ]
            left, right = min(edges), max(edges)
            yield f'<g class="multiword" data-first="{token.words[0]}" data-last="{token.words[-1]}">'
            yield f'<path class="token" d="M{left:.0f} 42v4H{right:.0f}v-4" fill="none" stroke="{_QUIET}"/>'
            yield _text("token", (left + right) / 2, 59, token.text, _QUIET, ' font-style="italic"')
            yield "</g>"


def _line(arc: Arc, word: Word) -> str:
    top, turn = -arc.level * _LEVEL, 6 if arc.end > arc.start else -6
    if word.head:
        path = f"M{arc.start:.1f} 0V{top + 6}q0 -6 {turn} -6H{arc.end - turn:.1f}q{turn} 0 {turn} 6V-5"
    else:
        path = f"M{arc.end:.1f} {top}V-5"
    opacity = 1 if word.confidence is None else 0.25 + 0.75 * word.confidence**2
    return (
        f'<g class="arc" data-id="{word.id}" data-start="{arc.start:.1f}" data-end="{arc.end:.1f}" '
        f'data-level="{arc.level}" opacity="{opacity:.2f}" fill="{_ARC}" stroke="{_ARC}">'
        f'<path d="{path}" fill="none" stroke-width="1.3"/><path d="M{arc.end:.1f} 0l-2.5 -6h5z"/></g>'
    )


def _label(arc: Arc, word: Word) -> str:
    x, y, room = (arc.start + arc.end) / 2, -arc.level * _LEVEL, width(word.deprel or "", LABEL_SIZE) + 2
    return (
        f'<g class="label" data-id="{word.id}">'
        f'<rect class="paper" x="{x - room / 2:.1f}" y="{y - 7}" width="{room:.1f}" height="14" fill="{_PAPER}"/>'
        f"{_text('deprel', x, y + 4, word.deprel or '', _ARC)}</g>"
    )


def _text(kind: str, x: float, y: int, text: str, colour: str, more: str = "") -> str:
    return f'<text class="{kind}" x="{x:.1f}" y="{y}" fill="{colour}"{more}>{escape(shown(text))}</text>'
