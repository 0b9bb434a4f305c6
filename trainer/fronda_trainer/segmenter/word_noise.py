"""Data augmentation inside a sentence: codes, units, markup, compounds and clitics."""

import random

from fronda_trainer.segmenter.clitics import Clitics
from fronda_trainer.segmenter.full_stops import FullStops
from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.random_words import CONTENT, Change, RandomWords
from fronda_trainer.segmenter.tokens import Token, Tokens, capitalized, sign, with_gap

_MARKUP = [("`", "`"), ("**", "**"), ("*", "*"), ("_", "_"), ('"', '"'), ("'", "'"), ("''", "''"), ("(", ")")]


class WordNoise(RandomWords):
    """Changes a sentence at one place."""

    def __init__(self, lexicon: Lexicon, clitics: Clitics, rng: random.Random) -> None:
        super().__init__(lexicon, rng)
        self._clitics = clitics
        self._articles = [
            w for w, tags in lexicon.tags.items() if tags["DET"] > 50 and len(lexicon.analyses(w)) > 1
        ]
        self._pronouns = [
            w for w, tags in lexicon.tags.items() if tags["PRON"] > 40 and w.isalpha() and len(w) < 5
        ]
        changes: dict[Change, float] = {
            **FullStops(lexicon, rng).changes,
            self._code: 1.5,
            self._unit: 1,
            self._markup: 1,
            self._dashes: 0.7,
            self._link: 0.7,
            self._verb_and_pronoun: 2 * lexicon.splits_pronouns,
            self._compound: 1 * lexicon.keeps_hyphens,
            self._with_clitics: 8 * bool(clitics.verbs),
            self._without_clitics: 5 * bool(clitics.verbs),
            self._article: 4 * bool(self._articles),
        }
        self._changes, self._weights = list(changes), list(changes.values())

    def __call__(self, tokens: Tokens) -> Tokens:
        (change,) = self._rng.choices(self._changes, self._weights)
        changed = change(tokens) if self._lexicon.words.keys() >= {"NOUN", "PROPN"} else None
        return with_gap(changed, tokens[-1].gap) if changed else tokens

    def swap(self, tokens: Tokens) -> Tokens:
        """Some words give way to others with their UPOS, so that a small treebank is not learnt by heart."""
        swapped = list(tokens)
        for i in self._rng.sample(range(len(tokens)), len(tokens) // 4):
            text, gap, tag, rule, *_ = tokens[i]
            if tag in (*CONTENT, "VERB") and tag in self._lexicon.words and text.isalpha() and not rule:
                word = self._word(tag)
                word = (
                    word.lower() if text.islower() else word.upper() if text.isupper() else word.capitalize()
                )
                swapped[i] = Token(word, gap, tag)
        return swapped

    def _code(self, tokens: Tokens) -> Tokens | None:
        """Letters and then digits are one token, and so are a file's name and a version."""
        if (i := self._place(tokens, "NOUN", "PROPN")) is None:
            return None
        rng = self._rng

        def code() -> str:
            text = self._letters(1, 1, 2, 2, 3, 4) + self._number()[:2] + self._letters(0, 0, 1)
            return text.upper() if rng.random() < 0.4 else text

        word, other = self._word("NOUN"), self._word("NOUN")
        version = ".".join(self._number()[:2] for _ in range(3))
        ending = rng.choice(("py", "md", "txt", "json", "com", "org", "js", "html", self._letters(2, 3)))
        names = [f"{word}.{ending}", f"{word.upper()}.{ending}", f"{word}_{other}", version, f"v{version}"]
        found = [Token(code() if rng.random() < 0.55 else rng.choice(names), "", "NOUN")]
        if found[0].text.isalnum() and rng.random() < 0.25:
            found += [Token("/", "", "SYM"), Token(code(), "", "NOUN")]
        if rng.random() < 0.25:
            name = rng.choice((found[0].text, f"--{word}", f".{ending}", f"{word}()"))
            found = [sign("`", ""), Token(name, "", is_doubtful=name[-1] == ")"), sign("`")]
        return [*tokens[:i], *with_gap(found, tokens[i].gap), *tokens[i + 1 :]]

    def _unit(self, tokens: Tokens) -> Tokens | None:
        """A number is not part of the unit or the currency sign that touches it."""
        places = [
            i for i, t in enumerate(tokens[:-2]) if t.tag == "NUM" and t.gap and tokens[i + 1].tag == "NOUN"
        ]
        if not places:
            return None
        rng, i = self._rng, self._rng.choice(places)
        number = Token(self._number(), "", "NUM")
        unit = rng.choice("kmcdgMGTkm") + rng.choice("mglmglbBWVs")
        found = (
            [number, Token(unit, "", "NOUN")]
            if rng.random() < 0.8
            else [Token(rng.choice("$£€¥"), "", "SYM"), number]
        )
        if i and not tokens[i - 1].gap:
            return None
        return [*tokens[:i], *with_gap(found, tokens[i + 1].gap), *tokens[i + 2 :]]

    def _markup(self, tokens: Tokens) -> Tokens | None:
        if (i := self._place(tokens, *CONTENT)) is None:
            return None
        opener, closer = self._rng.choice(_MARKUP)
        marked = [sign(opener, ""), tokens[i]._replace(gap=""), sign(closer, tokens[i].gap)]
        if self._rng.random() < 0.2:
            link = Token(f"https://{self._letters(5)}.org", "", "SYM")
            marked = [sign("[", ""), marked[1], sign("]", ""), sign("(", ""), link, sign(")", tokens[i].gap)]
        return [*tokens[:i], *marked, *tokens[i + 1 :]]

    def _dashes(self, tokens: Tokens) -> Tokens | None:
        """Commas become dashes, with or without spaces."""
        dash, before, after = (
            self._rng.choice(("—", "—", "–", "--")),
            *self._rng.choice((("", ""), ("", ""), (" ", ""), ("", " "))),
        )
        changed = list(tokens)
        for i in [i for i, token in enumerate(tokens[:-1]) if i and token.text == ","][:2]:
            changed[i - 1 : i + 1] = [changed[i - 1]._replace(gap=before), sign(dash, after)]
            before, after = after, before
        return changed

    def _link(self, tokens: Tokens) -> Tokens | None:
        """Ordinary prose has links and handles too, and they do not make a post of it."""
        if (i := self._place(tokens, "PROPN", "NOUN")) is None or not i:
            return None
        name = self._letters(6)
        text = self._rng.choice(
            (f"https://{name}.org/a", f"www.{name}.com", f"{name}@example.org", f"@{name}")
        )
        return [*tokens[:i], Token(text, tokens[i].gap, "PROPN"), *tokens[i + 1 :]]

    def _verb_and_pronoun(self, tokens: Tokens) -> Tokens | None:
        """What follows a verb becomes a command, whose verb has a pronoun after a hyphen."""
        if (i := self._place(tokens, "VERB")) is None or not self._pronouns:
            return None
        verb = tokens[i].text if self._rng.random() < 0.5 else self._word("VERB")
        pronoun = Token(f"-{self._rng.choice(self._pronouns)}", tokens[i].gap, "PRON")
        return capitalized([Token(verb, "", "VERB"), pronoun, *tokens[i + 1 :]])

    def _compound(self, tokens: Tokens) -> Tokens | None:
        """After a determiner, even a compound that ends in a pronoun is one noun."""
        if not (i := self._place(tokens, "NOUN")) or tokens[i - 1].tag != "DET":
            return None
        tags = self._rng.choice(
            (("VERB", "NOUN"), ("ADJ", "NOUN"), ("NOUN", "NOUN"), ("ADP", "NOUN"), ("ADP", "PRON"))
        )
        if not self._lexicon.words.keys() >= set(tags):
            return None
        return [*tokens[:i], tokens[i]._replace(text="-".join(map(self._word, tags))), *tokens[i + 1 :]]

    def _article(self, tokens: Tokens) -> Tokens | None:
        """An article that is elsewhere a multiword token, as French `des` is, takes the place of another."""
        places = [
            i
            for i, token in enumerate(tokens)
            if i
            and token.tag == "DET"
            and not token.rule
            and tokens[i - 1].gap
            and tokens[i - 1].tag in ("VERB", "AUX")
        ]
        if not places:
            return None
        i, verbs = self._rng.choice(places), self._lexicon.words["VERB"]
        verb = (
            tokens[i - 1]._replace(text=self._rng.choice(verbs))
            if self._rng.random() < 0.5
            else tokens[i - 1]
        )
        return [*tokens[: i - 1], verb, Token(self._rng.choice(self._articles), " ", "DET"), *tokens[i + 1 :]]

    def _without_clitics(self, tokens: Tokens) -> Tokens | None:
        """A word that only looks as if it had clitics."""
        tag = self._rng.choice(("NOUN", "NOUN", "VERB"))
        if (i := self._place(tokens, tag)) is None or not (word := self._clitics.look_alike(tag, self._rng)):
            return None
        word = word.capitalize() if tokens[i].text.istitle() else word
        return [*tokens[:i], Token(word, tokens[i].gap, tag), *tokens[i + 1 :]]

    def _with_clitics(self, tokens: Tokens) -> Tokens | None:
        """An infinitive gets clitics, or what follows a verb becomes a command, alone or after a clause."""
        if (i := self._place(tokens, "VERB")) is None:
            return None
        rng = self._rng
        is_imperative = not tokens[i].text.endswith(("re", "r")) or rng.random() < 0.4
        if not (verb := self._clitics.make(is_imperative, rng)):
            return None
        rest = [verb._replace(gap=tokens[i].gap), *tokens[i + 1 :]]
        joints = [
            j
            for j, token in enumerate(tokens[:i])
            if token.gap and (token.tag == "CCONJ" or token.text == ",")
        ]
        if not is_imperative and i:
            return tokens[:i] + rest
        return tokens[: joints[-1] + 1] + rest if joints and rng.random() < 0.7 else capitalized(rest)
