"""The tag columns of a batch of sentences in one language, once each word has its UPOS and its relation."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fronda.methods.pointer.decoding import Parse
from fronda.methods.pointer.job import Tags
from fronda.methods.pointer.language import FORBIDDEN, Classes, Language
from fronda.methods.pointer.tags import FEATS, NO_UPOS, RULES


def tag(language: Language, parses: Sequence[Parse], vectors: Tensor) -> list[Tags]:
    """`vectors` has a row for each node of the batch."""
    sizes = [len(parse.upos) for parse in parses]
    nodes = np.concatenate([np.arange(parse.root + 1, parse.root + 1 + len(parse.upos)) for parse in parses])
    own = vectors.float().cpu().numpy()[nodes]
    upos, labels = np.concatenate([p.upos for p in parses]), np.concatenate([p.labels for p in parses])
    tags = [language.upos[row] for row in upos.tolist()]
    overruled = [
        first + row for parse, first in zip(parses, np.cumsum([0, *sizes])) for row in parse.overruled
    ]
    columns: dict[str, list] = {"upos": tags} if language.upos != [NO_UPOS] else {}
    for column, classes in language.classes.items():
        if column is RULES:
            forms = (word.form for parse in parses for word in parse.job.task.sentence.words)
            scorers = (partial(_logits, classes, vector) for vector in own)
            columns[column.field] = list(map(language.lemmatizer.lemma, forms, tags, scorers))
            continue
        logits = (torch.from_numpy(own) @ torch.from_numpy(classes.weights).T).numpy()
        logits += classes.biases + classes.penalties[upos]
        for word in (
            overruled if column is FEATS else ()
        ):  # Its vector still speaks for the other tag's features.
            logits[word] += language.unusual_features(tags[word])
        best = _agreeing(language, logits, upos, labels) if column is FEATS else logits.argmax(1)
        has_classes = (classes.penalties.max(1) == 0)[upos]
        unknown = "_" if column is FEATS else None
        columns[column.field] = [
            classes.names[i] if has else unknown for i, has in zip(best.tolist(), has_classes)
        ]
    return [
        {field: values[end - size : end] for field, values in columns.items()}
        for size, end in zip(sizes, np.cumsum(sizes).tolist())
    ]


def _logits(classes: Classes, vector: np.ndarray, rows: list[int]) -> np.ndarray:
    return classes.weights[rows] @ vector + classes.biases[rows]


def _agreeing(language: Language, logits: np.ndarray, upos: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The best bundles. The feature ExtPos stands in for a word's UPOS, and so must agree with its relation."""
    best, external = logits.argmax(1), language.external_tags
    for word in (
        language.agreement[labels, np.where(external[best] < 0, upos, external[best])] < 0
    ).nonzero()[0]:
        disagrees = language.agreement[labels[word], np.where(external < 0, upos[word], external)] < 0
        best[word] = (logits[word] + disagrees * FORBIDDEN / 2).argmax()
    return best
