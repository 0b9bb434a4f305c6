"""The models that ship, on their real bases."""

from fronda import Parser
from fronda.model.folder import BUNDLED, BUNDLED_MODELS, Adapter
from tests.support.checks import assert_valid_conllu

TEXT = "Il cane della vicina abbaia. Il treno arriva domani."
TREES = [
    "[root[nsubj[det[Il]][cane][nmod[case[di]][det[la]][vicina]]][abbaia][punct[.]]]",
    "[root[nsubj[det[Il]][treno]][arriva][advmod[domani]][punct[.]]]",
]


def test_with_no_settings_plain_italian_gets_its_trees():
    with Parser() as parser:
        for tokenizer in ("segmenter", "model"):
            sentences = parser.parse(TEXT, tokenizer=tokenizer)
            assert [sentence.to_brackets() for sentence in sentences] == TREES
            assert_valid_conllu(sentences[0].to_conllu(), has_upos=bool(sentences[0].words[0].upos))


def test_they_are_small_pinned_and_licensed():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*") if file.is_file()) < 45e6
    for adapter in map(Adapter.find, BUNDLED_MODELS):
        assert len(adapter.manifest.revision) == 40
        assert adapter.manifest.license == "CC-BY-NC-SA-4.0"
        assert set(adapter.manifest.languages) <= adapter.segmenters.keys()
