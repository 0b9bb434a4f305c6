"""CoNLL-U in and out.

The `conllu` library reads the ids. Comments, MISC and the rows that
are not words pass through as raw text, since the library would drop or reorder parts of them.
"""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conllu import TokenList
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value, parse_token_and_metadata

from fronda.errors import InputError
from fronda.ud.word import SentenceLike, Token, Verbatim, Word, mark_spaces, place_words

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_HEAD = re.compile(r"_|0|[1-9][0-9]{0,8}")
_TEXT = re.compile(r"#\s*text\s*=\s*(.*)")


class Block(NamedTuple):
    """One sentence of a CoNLL-U file, from which `Sentence.from_conllu` makes a `Sentence`."""

    text: str
    tokens: list[Token]
    words: list[Word]
    verbatim: Verbatim


def read(source: str | Iterable[str]) -> Iterator[Block]:
    """The sentences of a CoNLL-U text, or of its lines. Errors carry their line."""
    block = None
    for number, line in enumerate(
        io.StringIO(source, newline=None) if isinstance(source, str) else source, 1
    ):
        line = line.rstrip("\r\n").lstrip("\ufeff")
        if line.strip():
            block = block or _BlockReader(number)
            try:
                block.add(line, number)
            except (ParseException, ValueError) as error:
                raise InputError(str(error)).at(line=number) from None
        elif block and block.words:  # Comments that stand alone go with the sentence after them.
            yield block.finish()
            block = None
    if block:
        yield block.finish()


def write(sentences: Iterable[SentenceLike], first_id: int = 1) -> str:
    """CoNLL-U for the sentences that have words. An id is the sentence's place, so blank ones count."""
    return "".join(write_sentence(sentence, i) for i, sentence in enumerate(sentences, first_id))


def write_sentence(sentence: SentenceLike, sent_id: int | str) -> str:
    if not sentence.words:
        return ""
    lines = _kept_lines(sentence, sentence.verbatim) if sentence.verbatim else _new_lines(sentence, sent_id)
    return "\n".join(lines) + "\n\n"


def newdoc(id: str | None) -> str:
    """The comment that begins a document. Whatever its id holds, it is one line."""
    return f"# newdoc id = {clean(id)}\n" if id else "# newdoc\n"


def token_list(sentence: SentenceLike) -> TokenList:
    return parse_token_and_metadata(write([sentence])) if sentence.words else TokenList([])


def line_of(sentence: SentenceLike, word: int) -> int:
    """The line of its file that a word was read from."""
    assert sentence.verbatim
    others = sum(len(rows) for before, rows in sentence.verbatim.rows.items() if before < word)
    return sentence.verbatim.line + others + word - 1


class _BlockReader:
    """The lines of one sentence, as they are read."""

    def __init__(self, line: int) -> None:
        self.verbatim = Verbatim(line)
        self.line = line
        self.words: list[Word] = []
        self.tokens: list[tuple[str, str, int, int]] = []  # form, MISC, first and last word

    def add(self, line: str, place: int) -> None:
        if line.lstrip().startswith("#"):
            if self.words or self.tokens:
                raise ValueError("a comment follows a word; put a blank line between sentences")
            self.verbatim.comments.append(line.lstrip())
            return
        if not self.tokens and not self.verbatim.rows:
            self.verbatim.line = place
        columns = line.strip(" \t\xa0").split("\t")
        if len(columns) != len(DEFAULT_FIELDS):
            raise ValueError(f"expected 10 columns with tabs (not spaces) between them, found {len(columns)}")
        if not all(map(str.strip, columns)):
            name = next(name for name, column in zip(DEFAULT_FIELDS, columns) if not column.strip())
            raise ValueError(f"{name.upper()} is empty; write _ for no value")
        form, done = columns[1], len(self.words)
        covered = self.tokens[-1][3] if self.tokens else 0
        match done + 1 if columns[0] == str(done + 1) else parse_id_value(columns[0].strip()):
            case int(number) if number == done + 1:
                lemma, upos, xpos, feats, _, deprel, deps, misc = [
                    None if c == "_" else c for c in columns[2:]
                ]
                if not _HEAD.fullmatch(written := columns[6].strip()):
                    raise ValueError("HEAD must be the ID of a word, 0 or _")
                head = None if written == "_" else int(written)
                self.words.append(
                    Word(number, form, lemma, upos, xpos, feats, head, deprel and deprel.strip(), deps, misc)
                )
                if number > covered:
                    self.tokens.append((form, columns[9], number, number))
                return
            case (int(first), "-", int(last)) if first == done + 1 == covered + 1 and last > first:
                self.tokens.append((form, columns[9], first, last))
            case (before, ".", _) if before == done:
                pass
            case _:
                raise ValueError(
                    f"ID {columns[0]} is out of place: word {done + 1} comes next, or a blank line"
                )
        self.verbatim.rows.setdefault(done, []).append("\t".join(columns))

    def finish(self) -> Block:
        if not self.words:
            raise InputError("no words follow; a comment must stand before a sentence").at(line=self.line)
        if self.tokens[-1][3] > len(self.words):
            raise InputError("a multiword range of this sentence runs past its last word").at(line=self.line)
        text = next((m[1] for comment in self.verbatim.comments if (m := _TEXT.match(comment))), "")
        tokens = self._locate(text)
        if not tokens:  # There is no `# text`, or it is not made of these tokens.
            text = "".join(
                form + ("" if "SpaceAfter=No" in misc.split("|") else " ") for form, misc, *_ in self.tokens
            )
            tokens = self._locate(text)
        mark_spaces(tokens)
        for token in tokens:
            place_words(token, self.words[token.words[0] - 1 : token.words[-1]])
        return Block(
            text[: tokens[-1].end] + text[tokens[-1].end :].rstrip(), tokens, self.words, self.verbatim
        )

    def _locate(self, text: str) -> list[Token]:
        """The tokens with their offsets in `text`; none if one of them is not there."""
        tokens, end = list[Token](), 0
        for form, _, first, last in self.tokens:
            start = text.find(form, end)
            if start < 0:
                return []
            end = start + len(form)
            tokens.append(Token(form, start, end, list(range(first, last + 1))))
        return tokens


def _kept_lines(sentence: SentenceLike, verbatim: Verbatim) -> Iterator[str]:
    yield from verbatim.comments
    yield from verbatim.rows.get(0, ())
    for word in sentence.words:
        yield _row(word, word.form, word.misc)
        yield from verbatim.rows.get(word.id, ())


def _new_lines(sentence: SentenceLike, sent_id: int | str) -> list[str]:
    forms, words = [token.text for token in sentence.tokens], sentence.words
    if clean(joined := " ".join(forms)) != joined:
        forms = list(map(clean, forms))
    text = "".join([form + " " if token.space_after else form for form, token in zip(forms, sentence.tokens)])
    lines = ["# newpar"] * sentence.begins_paragraph
    lines += f"# sent_id = {clean(str(sent_id))}", f"# text = {text.rstrip()}"
    for form, token in zip(forms, sentence.tokens):
        misc, ids = token.misc, token.words
        if not token.space_after:
            misc = f"SpaceAfter=No|{misc}" if misc else "SpaceAfter=No"
        if len(ids) == 1:
            lines.append(_row(words[ids[0] - 1], form, misc))
        else:
            lines.append(f"{ids[0]}-{ids[-1]}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc or '_'}")
            lines += [_row(words[i - 1], clean(words[i - 1].form), None) for i in ids]
    return lines


def _row(w: Word, form: str, misc: str | None) -> str:
    return (
        f"{w.id}\t{form}\t{w.lemma or '_'}\t{w.upos or '_'}\t{w.xpos or '_'}\t{w.feats or '_'}\t"
        f"{'_' if w.head is None else w.head}\t{w.deprel or '_'}\t{w.deps or '_'}\t{misc or '_'}"
    )


def clean(form: str) -> str:
    """A form as the format wants it: NFC, with single plain spaces and no control characters."""
    if form.isascii() and form.isalnum():
        return form
    if not form.isprintable() or "  " in form:
        form = _SPACES.sub(" ", form)
    return unicodedata.normalize("NFC", form.strip()) or "_"
