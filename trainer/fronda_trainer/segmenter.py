"""`fronda-train segmenter`: a UDPipe 1 tokenizer, trained on the text as the service will show it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import regex
from pydantic_core import to_json
from ufal import udpipe

from fronda.errors import InputError
from fronda.segment.normalized_text import PLACEHOLDER, NormalizedText
from fronda.segment.udpipe import ambiguous
from fronda.store.folder import SEGMENTERS
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Span, Token
from fronda_trainer.output import write_atomically
from fronda_trainer.treebank import Treebank

_CLOSERS = ".!?…。！？;:\"')»”"
_BREAK = regex.compile(r"[.!?] \p{L}|(?::|[.!?…]+) \p{Lu}")  # a token, a space, and the next token


def train_segmenter(
    train: Sequence[Treebank], dev: Sequence[Treebank], lang: str, out: Path, epochs: int, overwrite: bool
) -> Path:
    target = out / SEGMENTERS / f"{lang}.udpipe"
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists already; give --overwrite or another --out")
    target.parent.mkdir(parents=True, exist_ok=True)
    spaced = [treebank for treebank in train if _share(treebank, lambda token: not token.space_after) > 0.01]
    if spaced and len(spaced) < len(train):
        names = ", ".join(treebank.path.name for treebank in train if treebank not in spaced)
        print(f"left out, since they do not record their spacing (SpaceAfter=No): {names}", file=sys.stderr)
        train = spaced
    spaces = any(_share(treebank, lambda token: " " in token.text) > 0.01 for treebank in train)
    # With a falling rate the last epoch is the best at tokens. Choosing by dev follows the noise of sentence ends.
    options = f"epochs={epochs};learning_rate_final=0.0003;early_stopping=0;allow_spaces={spaces:d}"
    error = udpipe.ProcessingError()
    model = udpipe.Trainer.train(
        "morphodita_parsito", _read(train), _read(dev), options, "none", "none", error
    )
    if error.occurred():
        raise InputError(f"UDPipe cannot train on this: {error.message}")
    wholes = ambiguous.learn(sentence for treebank in train for sentence in treebank.sentences)
    write_atomically(target.with_suffix(".json"), to_json(wholes))
    write_atomically(target, model)
    return target


def _share(treebank: Treebank, test: Callable[[Token], bool]) -> float:
    return fmean(test(token) for sentence in treebank.sentences for token in sentence.tokens)


def _read(treebanks: Sequence[Treebank]) -> udpipe.Sentences:
    """The sentences as UDPipe's. One that no sign ends is followed by a paragraph break.

    Otherwise tweets and headings would teach it to end sentences in the middle of a line.
    """
    sentences, reader = udpipe.Sentences(), udpipe.InputFormat.newConlluInputFormat()
    is_closed = True
    for treebank in treebanks:
        are_posts = fmean(sentence.text[-1] not in _CLOSERS for sentence in treebank.sentences) > 0.25
        for whole in treebank.sentences:
            for sentence in _normalized(whole, are_posts):
                reader.setText(conllu.write([sentence]))
                reader.nextSentence(read := udpipe.Sentence())
                read.setNewPar(not is_closed)
                sentences.append(read)
                is_closed = sentence.text[-1] in _CLOSERS
    return sentences


def _normalized(sentence: Sentence, is_post: bool) -> Iterator[Sentence]:
    """The sentence in normalized text. A post is one tree in its treebank, but may be several sentences."""
    text, spans = "", list[Span]()
    for token in sentence.tokens:
        form = NormalizedText(token.text).text.strip() or PLACEHOLDER
        if is_post and spans and _BREAK.match(text[spans[-1][0] :] + form):
            yield Sentence.from_spans(text, spans)
            text, spans = "", []
        if PLACEHOLDER in form:
            text += " " * bool(text)
            spans.append((len(text), len(text) + 1, ()))
            text += PLACEHOLDER + " "
        else:
            spans.append(
                (
                    len(text),
                    len(text) + len(form),
                    [NormalizedText(part).text for part in sentence.parts(token)],
                )
            )
            text += form + " " * token.space_after
    yield Sentence.from_spans(text, spans)
