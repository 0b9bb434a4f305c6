"""Which morphological features go with which UPOS, by the universal guidelines."""

_VERBS = {"VERB", "AUX"}
_PRONOMINAL = {"PRON", "DET"}
_INFLECTED = {"NOUN", "PROPN", "ADJ", "NUM"} | _PRONOMINAL | _VERBS
_NOMINAL = ("Gender", "Number", "Case", "Animacy", "Definite")
_VERBAL = ("VerbForm", "Mood", "Tense", "Aspect", "Voice")

_TAGS_OF = {
    **dict.fromkeys(_VERBAL, _VERBS),
    **dict.fromkeys(_NOMINAL, _INFLECTED),
    **dict.fromkeys(("Poss", "Reflex", "Clitic", "Polite", "PrepCase"), _PRONOMINAL),
    "Person": _PRONOMINAL | _VERBS,
    "PronType": _PRONOMINAL | {"ADV"},
    "Degree": {"ADJ", "ADV"},
    "NumType": {"NUM", "ADJ", "ADV", "DET"},
}
"""A feature that is not listed, such as Foreign or Abbr, goes with any tag."""
_NEEDED = {"VERB": _VERBAL, "AUX": _VERBAL, "NOUN": _NOMINAL}


def is_usual(upos: str, feats: str) -> bool:
    """Whether a word with this tag usually has such features. A verb or a noun has at least one of its own."""
    names = [feature.partition("=")[0] for feature in feats.split("|")]
    if upos in _NEEDED and not any(name in _NEEDED[upos] for name in names):
        return False
    return all(upos in _TAGS_OF.get(name, (upos,)) for name in names)
