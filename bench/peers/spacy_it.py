"""spaCy's it_core_news_md without its entity recogniser. This file is also the script for spaCy's Python."""

import json
import subprocess
import sys
import time
from collections import deque
from typing import Any


def arcs(words: list[list[str]]) -> list:
    """For given words."""
    return _run("arcs", words)


def seconds(texts: list[str], processes: int) -> float:
    """For raw texts, once the model is loaded. Nothing is written."""
    return _run("seconds", texts, processes)


def _run(*arguments: object) -> Any:
    from bench.peers import PEERS, Missing

    python = PEERS / "python" if (PEERS / "spacy").exists() else sys.executable
    output = subprocess.run(
        [python, "-P", __file__], input=json.dumps(arguments), capture_output=True, text=True
    )
    if output.returncode:
        raise Missing(output.stderr.splitlines()[-1])
    return json.loads(output.stdout)


if __name__ == "__main__":
    import spacy

    nlp, (task, items, *processes) = spacy.load("it_core_news_md", exclude=["ner"]), json.load(sys.stdin)
    if task == "arcs":
        given = nlp.pipe(
            spacy.tokens.Doc(nlp.vocab, forms, sent_starts=[i == 0 for i in range(len(forms))])
            for forms in items
        )
        json.dump(
            [[(0 if t.head == t else t.head.i + 1, t.dep_.lower()) for t in doc] for doc in given], sys.stdout
        )
    else:
        nlp("Il treno parte.")
        began = time.perf_counter()
        deque(nlp.pipe(items, batch_size=64, n_process=processes[0]), 0)
        json.dump(time.perf_counter() - began, sys.stdout)
