"""Makes the bundled piece vectors from XLM-R's input vectors: reduce_pieces.py OUT FILE...

The files are open treebanks (.conllu) and raw text. A piece is kept if they use it, or if it is among the likeliest.
Its vector is reduced by canonical correlation analysis (CCA) to the directions that best predict the labels of the
words that it begins and ends, and of their neighbours.

Users' segmenters are trained on the bundled vectors, so those never change.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import regex
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer

from fronda.store.hub import fetch_base
from fronda.ud.sentence import Sentence
from fronda_trainer.recipe import Recipe

SIZE = 48
LIKELIEST = 30_000
MAIN_LANGUAGES = ("it_", "en_", "fr_", "es_")  # Their labels count three times.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]+")


def labels(sentence: Sentence) -> Iterator[tuple[str, list[str]]]:
    tags = ["start", *(word.upos for word in sentence.words), "end"]
    for word in sentence.words:
        own = [f"{word.upos}", (word.deprel or "").partition(":")[0], *(word.feats or "_").split("|")]
        yield word.form, [*own, f"after {tags[word.id - 1]}", f"before {tags[word.id + 1]}"]


def projection(vectors: torch.Tensor, counts: Counter[tuple[int, str]]) -> torch.Tensor:
    """[vectors' size, SIZE]. A frequent piece weighs more than a rare one, by the root of its count."""
    uses = Counter(label for _, label in counts)
    columns = {label: i for i, label in enumerate(label for label, n in uses.items() if n >= 30)}
    rows = {piece: i for i, piece in enumerate({piece for piece, _ in counts})}
    cells = [(rows[piece], columns[label], n) for (piece, label), n in counts.items() if label in columns]
    row, column, count = torch.tensor(cells).T
    table = torch.zeros(len(rows), len(columns)).index_put((row, column), count.float())
    total = table.sum(1, keepdim=True).clamp(min=1)
    weight = total**0.25
    x, y = ((part - part.mean(0)) * weight for part in (vectors[list(rows)], table / total))

    def whitening(data: torch.Tensor, ridge: float) -> torch.Tensor:
        values, directions = torch.linalg.eigh((data.T @ data).double())
        return (directions * (values + ridge * values.mean()).rsqrt()).float()

    of_x, of_y = whitening(x, 0.3), whitening(y, 3)
    return of_x @ torch.linalg.svd(of_x.T @ (x.T @ y) @ of_y).U[:, :SIZE]


def main(out: Path, files: list[Path]) -> None:
    recipe = Recipe.load("pointer-small")
    base = fetch_base(recipe.base, recipe.revision)
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    vocabulary = json.loads(tokenizer.to_str())["model"]["vocab"]
    with safe_open(base / "model.safetensors", "pt") as weights:
        vectors = weights.get_tensor("roberta.embeddings.word_embeddings.weight")

    forms, labelled = set[str](), Counter[tuple[str, bool, str]]()
    for file in files:
        text = file.read_text("utf-8")
        if file.suffix != ".conllu":
            forms.update(regex.findall(r"\p{L}+|\S", text))
            continue
        is_main = file.name.startswith(MAIN_LANGUAGES)
        for sentence in Sentence.from_conllu(text):
            labelled.update((form, is_main, label) for form, found in labels(sentence) for label in found)
    forms.update(form for form, _, _ in labelled)
    ordered = sorted(forms | {form.lower() for form in forms})
    encoded = tokenizer.encode_batch(ordered, add_special_tokens=False)
    split = {form: [i for i in found.ids if vocabulary[i][0] != "▁"] for form, found in zip(ordered, encoded)}
    counts = Counter[tuple[int, str]]()
    for (form, is_main, label), n in labelled.items():
        for piece in {*split[form][:1], *split[form][-1:]}:
            counts[piece, label] += n * (3 if is_main else 1)
    used = {piece for pieces in split.values() for piece in pieces}
    letters = [
        i for i, (piece, _) in enumerate(vocabulary) if regex.fullmatch(r"▁?(?:[\p{L}\p{M}]+|\S)", piece)
    ]
    likeliest = set(sorted(letters, key=lambda i: -vocabulary[i][1])[:LIKELIEST])
    kept = [i for i in letters if i in used or i in likeliest or UNSPACED.fullmatch(vocabulary[i][0])]

    reduced = (vectors[kept] - vectors[kept].mean(0)) @ projection(vectors, counts)
    reduced = torch.cat([torch.zeros(1, SIZE), reduced / reduced.std(0)])
    names = "\n".join(["", *(vocabulary[i][0] for i in kept)]).encode()
    stored = {
        "vocabulary": torch.frombuffer(bytearray(names), dtype=torch.uint8),
        "codes": (reduced * 16).round().clamp(-127, 127).to(torch.int8),
        "scale": torch.tensor(1 / 16),
    }
    save_file(stored, out)
    print(f"wrote {len(kept)} pieces to {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
