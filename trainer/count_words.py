"""Makes the bundled word frequencies that language detection uses: count_words.py OUT FILE...

The files are open treebanks (.conllu) and raw text. Names, numbers and foreign words say nothing of a language.
"""

import math
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from fronda.text.language import MAIN_LANGUAGES, words_of
from fronda_trainer.treebank import Treebank, language_of

MOST_WORDS, MOST_IN_MAIN = 3000, 20_000
UNSEEN = 3e-6  # the probability of a word that a language's list lacks


def main(out: Path, files: list[Path]) -> None:
    counts = defaultdict[str, Counter[str]](Counter)
    for file in files:
        if file.suffix == ".txt":
            forms = [form for form in file.read_text("utf-8").split() if form.islower()]
        else:
            forms = [
                token.text
                for sentence in Treebank.read(file).sentences
                for token in sentence.tokens
                if sentence.words[token.words[0] - 1].upos not in ("PROPN", "X", "SYM")
            ]
        counts[language_of(file, None)].update(words_of(" ".join(forms)))
    rows, entries = dict[str, int](), []
    for column, (lang, found) in enumerate(counts.items()):
        total = found.total()
        for word, n in found.most_common(MOST_IN_MAIN if lang in MAIN_LANGUAGES else MOST_WORDS):
            weight = math.log1p((n - 0.7) / total / UNSEEN)  # absolute discounting
            entries.append((rows.setdefault(word, len(rows)), column, round(10 * weight)))
    row, columns, tenths = np.array(entries).T
    np.savez_compressed(
        out,
        languages=list(counts),
        words=np.frombuffer("\n".join(rows).encode(), np.uint8),
        rows=row.astype(np.int32),
        columns=columns.astype(np.uint8),
        tenths=tenths.astype(np.uint8),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
