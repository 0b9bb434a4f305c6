"""Fronda as a spaCy pipeline: `nlp = fronda.spacy.load()`. It needs the extra `spacy`."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import tee
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab

from fronda.pipeline.parser import Parser
from fronda.pipeline.request import Request
from fronda.ud import word as ud
from fronda.ud.document import Document
from fronda.ud.sentence import Sentence

_COLUMNS = ["LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]
_FIELDS = [field.name for field in fields(ud.Word)]


def load(model: Any = None, **arguments: Any) -> Language:
    """The arguments are those of `Parser`, and any options of a request, such as `lang`."""
    options = {name: arguments.pop(name) for name in list(arguments) if name in Request.model_fields}
    return FrondaLanguage(Parser(model, **arguments), options)


class FrondaLanguage(Language):
    """A pipeline whose tokenizer is a whole parser. Components that are added to it get parsed documents."""

    lang = "xx"

    def __init__(self, parser: Parser, options: dict[str, Any]) -> None:
        super().__init__(create_tokenizer=lambda nlp: _Tokenizer(nlp.vocab, parser, options))
        self.vocab.get_noun_chunks = _noun_chunks

    def pipe(self, texts: Iterable[Any], *, as_tuples: bool = False, **settings: Any) -> Iterator[Any]:
        """spaCy would tokenize each text alone. Here they are parsed together, and then go through its own `pipe`."""
        if not as_tuples:
            return super().pipe(self.tokenizer.pipe(texts), **settings)
        first, second = tee(texts)
        return zip(self.pipe((text for text, _ in first), **settings), (context for _, context in second))


class _Tokenizer:
    def __init__(self, vocab: Vocab, parser: Parser, options: dict[str, Any]) -> None:
        self.vocab, self._parser, self._options = vocab, parser, options

    def __call__(self, text: str) -> Doc:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str | Doc], batch_size: int = 0) -> Iterator[Doc]:
        sent, kept = tee(texts)
        documents = self._parser.documents(
            ("" if isinstance(text, Doc) else text for text in sent), **self._options
        )
        for document, text in zip(documents, kept):
            yield text if isinstance(text, Doc) else _doc(self.vocab, text, document)


def _doc(vocab: Vocab, text: str, document: Document) -> Doc:
    """The `Doc` of a text. Any space but a single one after a token is a token, and hangs from its neighbour."""
    rows, fused, done = list[list[Any]](), {}, 0

    def add_spaces(end: int) -> None:
        gap = text[done:end]
        if rows and gap.startswith(" "):
            rows[-1][1], gap = True, gap[1:]
        if gap:
            neighbour = len(rows) - 1 if rows else int(end < len(text))
            rows.append(
                [gap, False, gap, "SPACE", "_SP", "", neighbour, "dep" if neighbour != len(rows) else "ROOT"]
            )

    for sentence in document.sentences:
        places, own = dict[int, int](), list[tuple[int, ud.Word]]()
        for words in _tokens(sentence):
            if done < words[0].start:
                add_spaces(words[0].start)
            top = words[0] if len(words) == 1 else min(words, key=lambda word: _depth(sentence, word))
            if len(words) > 1:
                fused[len(rows)] = [{name: getattr(word, name) for name in _FIELDS} for word in words]
            for word in words:
                places[word.id] = len(rows)
            own.append((len(rows), top))
            lemma, feats = (
                " ".join([word.lemma or "" for word in words]).strip(),
                top.feats if top.feats != "_" else "",
            )
            tags = [top.upos if top.upos in ud.UPOS else "", top.xpos or top.upos or "", feats or ""]
            rows.append(
                [text[top.start : top.end], False, lemma, *tags, 0, top.deprel if top.head else "ROOT"]
            )
            done = top.end
        for place, word in own:
            rows[place][-2] = places[word.head or word.id]
    add_spaces(len(text))
    doc = _from_rows(vocab, rows)
    for place, stored in fused.items():
        doc[place]._.fronda_words = stored
    return doc


def _from_rows(vocab: Vocab, rows: list[list[Any]]) -> Doc:
    """A row has a token's text, whether a space follows, and `_COLUMNS`. `Doc` itself would read each bundle anew."""
    if not rows:
        return Doc(vocab, words=[])
    words, spaces, *columns = zip(*rows)
    table = np.empty((len(rows), len(_COLUMNS)), np.uint64)
    for name, column, values in zip(_COLUMNS, table.T, columns):
        if name == "HEAD":
            column[:] = (np.array(values) - np.arange(len(rows))).astype(np.uint64)
        else:
            add = vocab.morphology.add if name == "MORPH" else vocab.strings.add
            ids = {value: add(value) for value in set(values)}
            column[:] = [ids[value] for value in values]
    return Doc(vocab, words=list(words), spaces=list(spaces)).from_array(_COLUMNS, table)


def _tokens(sentence: Sentence) -> Iterator[list[ud.Word]]:
    """The words of each spaCy token. Those that do not spell their multiword token stay together."""
    for token in sentence.tokens:
        words = [sentence.words[i - 1] for i in token.words]
        yield from [words] if words[0].end == token.end else ([word] for word in words)


def _depth(sentence: Sentence, word: ud.Word | None) -> int:
    depth = 0
    while word := word and sentence.head(word):
        depth += 1
    return depth


def _noun_chunks(part: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """They are found from the document's own tree, so they survive retokenizing and serialization."""
    doc = part.doc
    for span in part.sents:
        tokens = [token for token in span if not token.is_space]
        sentence = Sentence.from_words([token.text for token in tokens])
        ids = {token.i: id for id, token in enumerate(tokens, 1)}
        for word, token in zip(sentence.words, tokens):
            word.head = 0 if token.head == token else ids.get(token.head.i, 0)
            word.upos, word.deprel = token.pos_, "case" if token._.fronda_words else token.dep_
        firsts, lasts = (
            {getattr(w, side): t.i for w, t in zip(sentence.words, tokens)} for side in ("start", "end")
        )
        for phrase in sentence.noun_phrases():
            start, end = firsts[phrase.start], lasts[phrase.end] + 1
            if part[0].i <= start and end <= part[-1].i + 1:
                yield start, end, doc.vocab.strings.add("NP")


Token.set_extension("fronda_words", default=None, force=True)  # as plain data, which a DocBin can store
Token.set_extension(
    "words", getter=lambda t: [ud.Word(**stored) for stored in t._.fronda_words or ()], force=True
)
