"""Takes weak languages out of pointer models, and writes the page of the rest: select_languages.py DEV PAGE MODEL...

Each language is scored on the running text of its followed treebank's file in DEV, or else of its first there.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from iso639 import Lang

from fronda import Parser
from fronda.store.folder import MANIFEST, Adapter
from fronda.store.language import LANGUAGES
from fronda_trainer import score
from fronda_trainer.card import CARD
from fronda_trainer.treebank import MODEL_LABELLED, Treebank

LEAST_LAS = 65
SENTENCES = 300
COLUMNS = ("Sentences", "Words", "UPOS", "UFeats", "Lemmas", "UAS", "LAS")
HEAD = f"""# Languages

`trainer/select_languages.py` writes this page. The scores are the official scorer's, on the running text of a dev
file's first {SENTENCES} sentences. A model has a language if its LAS there is at least {LEAST_LAS}. Most of these files
have only 150 sentences, so a score may be 2 points off, and it says little of other kinds of text. Training words are
those that people labelled.
"""


def scores(adapter: Adapter, dev: Path) -> dict[str, tuple[str, dict[str, float]]]:
    """By language, the dev file and its scores."""
    assert adapter.manifest.pointer
    found = {}
    with Parser(adapter.path) as parser:
        for lang, followed in adapter.manifest.pointer.follows.items():
            files = sorted(
                dev.glob(f"{lang}_*.conllu"), key=lambda file: (not followed.startswith(file.stem), file)
            )
            gold = Treebank.read(files[0]).sentences[:SENTENCES]
            found[lang] = files[0].stem, score.compare(gold, score.parse(parser, gold, "text", lang=lang))
    return found


def drop(adapter: Adapter, weak: list[str]) -> None:
    manifest = json.loads((adapter.path / MANIFEST).read_bytes())
    manifest["languages"] = [lang for lang in manifest["languages"] if lang not in weak]
    for lang in weak:
        del manifest["pointer"]["follows"][lang]
        (adapter.path / LANGUAGES / f"{lang}.json.gz").unlink()
    (adapter.path / MANIFEST).write_text(
        json.dumps(manifest, ensure_ascii=False, separators=(",", ":")), "utf-8"
    )
    card, line = adapter.path / CARD, f"language: {json.dumps(manifest['languages'])}"
    card.write_text(re.sub(r"(?m)^language: .*", line, card.read_text("utf-8")), "utf-8")


def section(adapter: Adapter, found: dict[str, tuple[str, dict[str, float]]], weak: list[str]) -> str:
    assert adapter.manifest.pointer
    card, words = (adapter.path / CARD).read_text("utf-8"), Counter[str]()
    for name, count in dict(re.findall(r"(?m)^\| (\w+)\.conllu \| [\d,]+ \| ([\d,]+) \|", card)).items():
        words[name.partition("_")[0]] += int(count.replace(",", "")) * (not name.endswith(MODEL_LABELLED))
    lines = [f"\n## {adapter.name}\n", f"It has {len(found) - len(weak)} languages."]
    if weak:
        names = ", ".join(f"{Lang(lang).name} ({found[lang][1]['LAS']:.0f})" for lang in weak)
        lines.append(f"It was also trained on these, whose LAS is too low: {names}.")
    lines.append(f"\n| language | `lang` | follows | training words | dev file | {' | '.join(COLUMNS)} |")
    lines.append("|---|---|---|---:|---|" + "---:|" * len(COLUMNS))
    for lang in sorted(found.keys() - weak, key=lambda lang: Lang(lang).name):
        (file, own), followed = found[lang], adapter.manifest.pointer.follows[lang]
        figures = " | ".join(f"{own[column]:.1f}" for column in COLUMNS)
        lines.append(f"| {Lang(lang).name} | {lang} | {followed} | {words[lang]:,} | {file} | {figures} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    page = HEAD
    for model in map(Adapter.find, sys.argv[3:]):
        scored = scores(model, Path(sys.argv[1]))
        too_weak = [lang for lang, (_, own) in scored.items() if own["LAS"] < LEAST_LAS]
        page += section(model, scored, too_weak)
        drop(model, too_weak)
    Path(sys.argv[2]).write_text(page, "utf-8")
