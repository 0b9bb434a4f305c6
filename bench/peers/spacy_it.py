"""spaCy's it_core_news_md without its entity recogniser. This file is also the script for spaCy's Python."""

import json
import subprocess
import sys
import time


def run(python: str, texts: list[str], words: list[list[str]]) -> tuple[float, list]:
    """The seconds that it takes for raw texts, and its arcs for given words."""
    output = subprocess.run(
        [python, "-P", __file__], input=json.dumps([texts, words]), capture_output=True, text=True
    )
    if output.returncode:
        from bench.peers import Missing

        raise Missing(output.stderr.splitlines()[-1])
    return json.loads(output.stdout)


if __name__ == "__main__":
    import spacy

    nlp, (texts, words) = spacy.load("it_core_news_md", exclude=["ner"]), json.load(sys.stdin)
    given = nlp.pipe(
        spacy.tokens.Doc(nlp.vocab, forms, sent_starts=[i == 0 for i in range(len(forms))]) for forms in words
    )
    arcs = [[(0 if t.head == t else t.head.i + 1, t.dep_.lower()) for t in doc] for doc in given]
    began = time.perf_counter()
    list(nlp.pipe(texts))
    json.dump([time.perf_counter() - began, arcs], sys.stdout)
