"""What a model takes in one request."""

from dataclasses import dataclass

from fronda.errors import RequestTooLarge, SentenceTooLong


@dataclass
class Limits:
    """One model's limits, and the words that a request has been found to have for it so far."""

    sentence_words: int
    trees: int
    """How many trees are searched for each sentence."""
    work: int | None
    """The most words times trees, if there is a limit."""
    words: int = 0

    def allows(self, words: int) -> bool:
        return self.work is None or words * self.trees <= self.work

    def check_request(self, words: int) -> None:
        if not self.allows(words):
            raise RequestTooLarge(
                f"the request has at least {words} words, times {self.trees} trees searched for each sentence; "
                f"the limit is {self.work} (max_request_words), so send it in parts"
            )

    def count(self, words: int) -> None:
        self.words += words
        self.check_request(self.words)

    def count_sentence(self, words: int, place: dict[str, int]) -> None:
        """For a sentence that is given as one, and so may not be split."""
        if words > self.sentence_words:
            raise SentenceTooLong(
                f"the sentence has more than {self.sentence_words} words, the model's max_words; "
                "split it, or send it as text"
            ).at(**place)
        self.count(words)
