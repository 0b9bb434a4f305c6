"""The examples in the API reference. The answers are made by the writers that make real ones."""

import json
from collections import defaultdict
from typing import Any

from fronda.ud.document import MEDIA_TYPES, Document
from fronda.ud.sentence import Sentence

_ROWS = "1\tPiove\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n2\t.\t_\t_\t_\t_\t_\t_\t_\t_\n"

REQUESTS = {
    "text": {
        "summary": "Running text",
        "value": {"text": "Il treno della sera parte alle otto. Nessuno dorme."},
    },
    "sentences": {
        "summary": "A raw sentence and a list of words, with the two best trees",
        "value": {
            "sentences": ["Parlo della casa.", ["Il", "treno", "parte", "."]],
            "lang": "it",
            "n_best": 2,
        },
    },
    "conllu": {"summary": "CoNLL-U", "value": {"conllu": _ROWS, "lang": "it"}},
    "end-to-end": {
        "summary": "A bracket model finds the words itself",
        "value": {"sentences": ["Parlo della casa."], "tokenizer": "model", "beam_size": 4},
    },
}


def answers() -> dict[str, Any]:
    spans = [(0, 5, ()), (6, 11, ("di", "la")), (12, 16, ()), (16, 17, ())]
    arcs = [(0, "root"), (4, "case"), (4, "det"), (1, "obl"), (1, "punct")]
    sentence = Sentence.from_spans("Parlo della casa.", spans).with_arcs(arcs, score=-0.04)
    content: dict[str, Any] = defaultdict(lambda: {"examples": {}})
    for format, media_type in MEDIA_TYPES.items():
        text = Document("bracket-it", "it", [sentence]).write(format).decode()
        entry = content[media_type.partition(";")[0]]
        entry["examples"][format] = {"value": json.loads(text) if format == "json" else text}
        if format != "json":
            entry["schema"] = {"type": "string"}
    return dict(content)
