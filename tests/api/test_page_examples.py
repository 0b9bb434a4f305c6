"""The examples of the page and of the API reference, with the bundled models. The trees are model-labelled."""

import json
from importlib.resources import files

import pytest

from fronda.api.examples import REQUESTS
from fronda.pipeline.request import Request

_SCRIPT = (files("fronda.api.page") / "examples.js").read_text("utf-8")
EXAMPLES = json.loads(_SCRIPT[_SCRIPT.index("[") : _SCRIPT.rindex("]") + 1])

# Each word's head and relation, without subtypes, which differ between treebanks.
TREES = {
    "Il treno della notte parte domani.": ["2:det 6:nsubj 5:case 5:det 2:nmod 0:root 6:advmod 6:punct"],
    "Nessuno dorme.": ["2:nsubj 0:root 2:punct"],
    "Vorrei vederlo alla fine dell’estate.": [
        "2:aux 0:root 2:obj 6:case 6:det 2:obl 9:case 9:det 6:nmod 2:punct"
    ],
    "She saw the man with a telescope.": [  # It is there to show an ambiguity.
        "2:nsubj 0:root 4:det 2:obj 7:case 7:det 4:nmod 2:punct",
        "2:nsubj 0:root 4:det 2:obj 7:case 7:det 2:obl 2:punct",
    ],
    "Nous avons parlé du projet au directeur.": [
        "3:nsubj 3:aux 0:root 6:case 6:det 3:obl 9:case 9:det 3:obl 3:punct"
    ],
    "Los niños llegaron al mercado del pueblo.": [
        "2:det 3:nsubj 0:root 6:case 6:det 3:obl 9:case 9:det 6:nmod 3:punct"
    ],
    "Il treno della sera parte alle otto.": [
        "2:det 6:nsubj 5:case 5:det 2:nmod 0:root 9:case 9:det 6:obl 6:punct"
    ],
    "Parlo della casa.": ["0:root 4:case 4:det 1:obl 1:punct"],
    "Il treno parte .": ["2:det 3:nsubj 0:root 3:punct"],
    "Il treno parte domani.": ["2:det 3:nsubj 0:root 3:advmod 3:punct"],
    "The train leaves tomorrow.": ["2:det 3:nsubj 0:root 3:obl 3:punct"],
    "Il gatto dorme sul divano.": ["2:det 3:nsubj 0:root 6:case 6:det 3:obl 3:punct"],
}

CASES = [
    *(example["value"] for example in REQUESTS.values()),
    *({"text": text} for _, text in EXAMPLES),
    *(
        {"text": text, "model": "bracket-it", "tokenizer": tokenizer}
        for lang, text in EXAMPLES
        for tokenizer in ("segmenter", "model")
        if lang == "it"
    ),
]


@pytest.mark.parametrize("fields", CASES)
def test_an_example_gets_a_right_tree(bundled, fields):
    sentences = bundled.backend.submit(Request(**fields)).result().sentences
    assert sentences
    for sentence in sentences:
        arcs = " ".join(f"{head}:{deprel.partition(':')[0]}" for head, deprel in sentence.arcs)
        assert arcs in TREES[sentence.text]
