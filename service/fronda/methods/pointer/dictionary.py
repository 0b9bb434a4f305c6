"""simplemma's word lists, which propose a lemma and say whether a string is a word. They know nothing of tags."""

from functools import cache

from simplemma.strategies.dictionaries import StreamDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES


class Dictionary:
    """One language's list, left compressed in memory."""

    def __init__(self, name: str) -> None:
        self._lemmas = StreamDictionaryFactory().get_dictionary(name)

    def lemma(self, form: str) -> str | None:
        return self._lemmas.get(form.lower()) or self._lemmas.get(form.capitalize())

    def is_word(self, text: str) -> bool:
        return self.lemma(text) is not None


load_dictionary = cache(Dictionary)


def dictionary_name(lang: str) -> str | None:
    name = {"no": "nb", "hr": "hbs", "sr": "hbs"}.get(lang, lang)
    return name if name in SUPPORTED_LANGUAGES else None
