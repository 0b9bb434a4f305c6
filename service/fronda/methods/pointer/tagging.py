"""The tag columns of a batch of sentences in one language, once each word has its UPOS and its relation."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from fronda.methods.pointer.decoding import Arcs, TreeDecoder
from fronda.methods.pointer.job import Tags
from fronda.methods.pointer.language import FORBIDDEN, Classes, Language
from fronda.methods.pointer.tags import FEATS, NO_UPOS, RULES


def tag(language: Language, decoder: TreeDecoder, arcs: Arcs, vectors: Tensor) -> list[Tags]:
    """For each sentence. `vectors` has a row for each node of the batch."""
    own, upos = vectors.float().cpu().numpy()[decoder.nodes], arcs.upos
    tags = [language.upos[row] for row in upos.tolist()]
    columns: dict[str, list] = {"upos": tags} if language.upos != [NO_UPOS] else {}
    for column, classes in language.classes.items():
        if column is RULES:
            columns[column.field] = language.lemmatizer.lemmas(
                decoder.forms, tags, partial(_logits, classes, own)
            )
            continue
        logits = (torch.from_numpy(own) @ torch.from_numpy(classes.weights).T).numpy()
        logits += classes.penalties[upos]
        logits += classes.biases
        if column is FEATS:
            for word in decoder.overruled:  # Its vector still speaks for the other tag's features.
                logits[word] += language.unusual_features(tags[word])
        best = _agreeing(language, logits, upos, arcs.labels) if column is FEATS else logits.argmax(1)
        names = [*classes.names, "_" if column is FEATS else None]
        has_classes = classes.penalties[upos, best] == 0
        columns[column.field] = [names[i] for i in np.where(has_classes, best, -1).tolist()]
    starts, sizes = decoder.layout.starts.tolist(), decoder.layout.sizes.tolist()
    return [
        {field: values[start : start + size] for field, values in columns.items()}
        for start, size in zip(starts, sizes)
    ]


def _logits(classes: Classes, vectors: np.ndarray, words: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", classes.weights[rows], vectors[words]) + classes.biases[rows]


def _agreeing(language: Language, logits: np.ndarray, upos: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The best bundles. The feature ExtPos stands in for a word's UPOS, and so must agree with its relation."""
    best, external = logits.argmax(1), language.external_tags
    tags = np.where(external[best] < 0, upos, external[best])
    for word in (language.agreement[labels, tags] < 0).nonzero()[0]:
        disagrees = language.agreement[labels[word], np.where(external < 0, upos[word], external)] < 0
        best[word] = (logits[word] + disagrees * FORBIDDEN / 2).argmax()
    return best
