"""Italian and Spanish verbs with clitic pronouns, of which the treebanks have few that are not infinitives."""

import random
import re
from collections import defaultdict
from itertools import accumulate, product

from fronda.segment.neural.rules import without_acute
from fronda.store.segmenter import EditRule
from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.tokens import Token

_CLITICS = {  # alone; first of two; second of two
    "it": ("mi ti si ci vi gli lo la li le ne", "me te se ce ve glie", "lo la li le ne"),
    "es": ("me te se nos os lo la los las le les", "me te se nos", "lo la los las le les"),
}
_INFINITIVE = {"it": re.compile(r"(\w{2,}[aei])re"), "es": re.compile(r"(\w+[aei])r")}
_PERSONAL = {"it": {"mi", "ci", "vi", "gli"}, "es": {"me", "te", "se", "nos", "le"}}
_SYLLABLE = re.compile(r"[iu]?[aeo][iu]?|[iu]{1,2}")
_ACUTE = str.maketrans("aeiou", "áéíóú")


class Clitics:
    """Finds such verbs in raw text, and makes more. For any other language it knows none."""

    def __init__(self, lang: str, lexicon: Lexicon) -> None:
        self._lang, self._lexicon, counts = lang, lexicon, lexicon.counts
        alone, first, second = (part.split() for part in _CLITICS.get(lang, ("", "", "")))
        self._alone, self._pairs = [(clitic,) for clitic in alone], list(product(first, second))
        self._clusters = {"".join(cluster): cluster for cluster in [*self._pairs, *self._alone]}
        stems = [match[1] for word in counts if alone and (match := _INFINITIVE[lang].fullmatch(word))]
        self.verbs = sorted(stem for stem in stems if any(counts[form] for form in self._participles(stem)))
        """The stems of the infinitives, with their theme vowel."""
        self._shares = list(
            accumulate(counts[stem + ("re" if lang == "it" else "r")] ** 0.6 for stem in self.verbs)
        )
        self._infinitives = {stem + "r" for stem in self.verbs} | {
            word[: len(word) - (lang == "it")]
            for word in lexicon.words.get("VERB", []) + lexicon.words.get("AUX", [])
            if word.endswith("re" if lang == "it" else "r")
        }
        seen = defaultdict[str, set[str]](set)
        for word, clitic in product(counts, _PERSONAL.get(lang, ())):
            if word.endswith(clitic) and None not in lexicon.analyses(word):
                seen[word.removesuffix(clitic)].add(clitic)
        least = 2 if lang == "it" else 3
        self._hosts = {
            host
            for host, found in seen.items()
            if len(found) >= least
            and counts[host] > (5 if host in lexicon.tags else 20)
            and "VERB" in lexicon.tags.get(host, ["VERB"])
        }
        if (
            lang == "es"
        ):  # A short first person in -go, as `pongo`, gives the irregular imperative without it.
            short = (
                word[:-2] for word in lexicon.words.get("VERB", []) if word.endswith("go") and len(word) <= 5
            )
            self._hosts.update(
                host for host in short if counts[host] > 2 and not lexicon.is_function_word(host)
            )
        self._short = sorted(
            host for host in self._hosts if lang == "es" and len(host) <= 3 and host[-1] != "r"
        )
        self._look_alikes: dict[str, list[str]] = {"NOUN": [], "VERB": []}
        inflected = {stem[:-1] + vowel for stem in stems for vowel in "aeio"}
        for word in filter(
            re.compile(rf"\w\w+(?:{'|'.join(alone)})").fullmatch,
            sorted({*counts, *inflected}) if alone else (),
        ):
            if not word.endswith("os") and (lexicon.analyses(word) or self.analyses(word)) == [None]:
                self._look_alikes["VERB" if word in inflected else "NOUN"].append(word)
        self._hardest = [
            word for word in self._look_alikes["VERB"] if word[-3] == "r"
        ]  # They look like infinitives.

    def look_alike(self, tag: str, rng: random.Random) -> str | None:
        """One word that ends as a clitic does. It may be made up, on a stem that no verb has."""
        if rng.random() < 0.3:
            cluster = rng.choice(self._pairs if rng.random() < 0.2 else self._alone)
            word = (
                rng.choice(self._lexicon.words["NOUN"])[: rng.randint(2, 5)]
                + rng.choice(("", "r"))
                + "".join(cluster)
            )
            return word if not self._lexicon.counts[word] and self.analyses(word) == [None] else None
        return rng.choice(
            (self._hardest if tag == "VERB" and rng.random() < 0.3 else self._look_alikes[tag]) or [None]
        )

    def rules(self) -> list[EditRule]:
        accents = [False, True] if self._lang == "es" else [False]
        return [
            _rule(cluster, drops_accent) for cluster in self._clusters.values() for drops_accent in accents
        ]

    def analyses(self, word: str) -> list[EditRule | None]:
        """Of a word that the treebanks lack. None is one word."""
        found: list[EditRule | None] = [None]
        for ending, cluster in self._clusters.items():
            host = word.removesuffix(ending)
            plain = without_acute(host) if self._lang == "es" else host
            if host == word or (ending == "os" and not plain.endswith(("r", "ndo"))):
                continue
            rule, is_word = _rule(cluster, plain != host), bool(self._lexicon.counts[plain])
            if plain in self._infinitives or (
                is_word and (plain.endswith(("ando", "endo")) or plain != host)
            ):
                return [rule]
            is_verb = "VERB" in self._lexicon.tags.get(plain, ()) or plain + "r" in self._infinitives
            if plain in self._hosts and (is_verb or self._lang == "es") and ending not in ("ti", "si"):
                could_be_noun = plain[-1] in "aei" and ending in ("la", "las", "lo", "los", "les")
                return [None, rule] if could_be_noun and self._lang == "es" else [rule]
            if (is_verb and self._lang == "it") or (len(plain) > 5 and plain.endswith(("ar", "ndo"))):
                found = [None, rule]
        return found

    def make(self, is_imperative: bool, rng: random.Random) -> Token | None:
        """A random verb with clitics, unless that happens to spell another word."""
        stem, cluster = (
            rng.choices(self.verbs, cum_weights=self._shares)[0],
            rng.choice(self._pairs if rng.random() < 0.18 else self._alone),
        )
        hosts = (
            self._imperatives(stem) if is_imperative else [stem + "r", stem + "r", self._participles(stem)[0]]
        )
        host = rng.choice(self._short if is_imperative and self._short and rng.random() < 0.1 else hosts)
        if not self._lexicon.counts[host] and not host.endswith("r"):
            return None
        written = _with_accent(host, len(cluster)) if self._lang == "es" else host
        word = written + "".join(cluster)
        if self._lexicon.counts[word] and None in (self._lexicon.analyses(word) or self.analyses(word)):
            return None
        return Token(word, " ", "VERB", _rule(cluster, written != host))

    def _participles(self, stem: str) -> list[str]:
        """The gerund, and the past participle."""
        if stem.endswith("a"):
            return [stem + "ndo", stem + ("to" if self._lang == "it" else "do")]
        endings = ["endo", "uto", "ito"] if self._lang == "it" else ["iendo", "ido"]
        return [stem[:-1] + ending for ending in endings]

    def _imperatives(self, stem: str) -> list[str]:
        root, is_first = stem[:-1], stem.endswith("a")
        if self._lang == "it":
            return [stem if is_first else root + "i"] * 3 + [stem + "te", root.removesuffix("i") + "iamo"]
        own, polite = "ae" if is_first else "ea"
        changed = re.sub("[eo](?=[^aeiou]+$)", lambda vowel: {"e": "ie", "o": "ue"}[vowel[0]], root)
        return [root + own, changed + own, root + polite, stem + "d"]


def _rule(cluster: tuple[str, ...], drops_accent: bool) -> EditRule:
    return EditRule("", "".join(cluster), "", "".join("\t" + clitic for clitic in cluster), drops_accent)


def _with_accent(host: str, clitics: int) -> str:
    """Spanish marks a stress that comes before the last two syllables."""
    syllables = list(_SYLLABLE.finditer(host))
    from_end = 2 if host[-1] in "aeiouns" and len(syllables) > 1 else 1
    if from_end + clitics < 3 or not syllables or host != without_acute(host):
        return host
    stressed = syllables[-from_end]
    at = stressed.start() + next(
        (i for i, vowel in enumerate(stressed[0]) if vowel in "aeo"), len(stressed[0]) - 1
    )
    return host[:at] + host[at].translate(_ACUTE) + host[at + 1 :]
