"""simplemma's word lists, which propose a lemma and say whether a string is a word. They know nothing of tags."""

from simplemma.strategies.dictionaries import DefaultDictionaryFactory, StreamDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from fronda.runtime import once
from fronda.text.language import MAIN_LANGUAGES


class Dictionary:
    """One language's list. Outside the main languages it is left compressed, which is ten times smaller and slower."""

    def __init__(self, name: str) -> None:
        factory = DefaultDictionaryFactory if name in MAIN_LANGUAGES else StreamDictionaryFactory
        self._lemmas = factory().get_dictionary(name)

    def lemma(self, form: str) -> str | None:
        return self._lemmas.get(form.lower()) or self._lemmas.get(form.capitalize())

    def is_word(self, text: str) -> bool:
        return self.lemma(text) is not None


load_dictionary = once(Dictionary)


def dictionary_name(lang: str) -> str | None:
    name = {"no": "nb", "hr": "hbs", "sr": "hbs"}.get(lang, lang)
    return name if name in SUPPORTED_LANGUAGES else None
