"""The examples in the API reference. The answers are made by the writers that make real ones."""

import json
from collections import defaultdict
from typing import Any

from fronda.ud.document import MEDIA_TYPES, Answer, Document
from fronda.ud.sentence import Sentence

_ROWS = (
    "1\tNessuno\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tdorme\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
    "3\t.\t_\t_\t_\t_\t_\t_\t_\t_\n"
)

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
    "documents": {
        "summary": "Documents, each in its own language",
        "value": {"documents": [{"id": "a", "text": "Il treno parte domani."}, "The train leaves tomorrow."]},
    },
    "end-to-end": {
        "summary": "A bracket model finds the words itself",
        "value": {"sentences": ["Il gatto dorme sul divano."], "tokenizer": "model", "beam_size": 4},
    },
}


def answers() -> dict[str, Any]:
    spans = [(0, 2, ()), (3, 8, ()), (9, 14, ()), (15, 18, ("su", "il")), (19, 25, ()), (25, 26, ())]
    arcs = [(2, "det"), (3, "nsubj"), (0, "root"), (6, "case"), (6, "det"), (3, "obl"), (3, "punct")]
    sentence = Sentence.from_spans("Il gatto dorme sul divano.", spans).with_arcs(arcs, score=-0.04)
    sentence.lang, sentence.paragraph, sentence.begins_paragraph = "it", 0, True
    content: dict[str, Any] = defaultdict(lambda: {"examples": {}})
    for format, media_type in MEDIA_TYPES.items():
        text = Answer([Document("bracket-it", "it", [sentence])]).write(format).decode()
        entry = content[media_type.partition(";")[0]]
        entry["examples"][format] = {"value": json.loads(text) if format == "json" else text}
        if format != "json":
            entry["schema"] = {"type": "string"}
    return dict(content)
