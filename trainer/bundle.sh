#!/bin/sh
# Makes the bundled models again, on two cores: trainer/bundle.sh TREEBANKS
# TREEBANKS has the folders train, dev and unlabelled that docs/training.md describes.
set -e
data=$1
out=service/fronda/bundled
work=build/bundle
PATH="$PWD/.venv/bin:$PATH"

export OMP_NUM_THREADS=1

fit() {
  torchrun --nproc-per-node 2 --master-addr 127.0.0.1 --no-python \
    fronda-train fit "$@" --license CC-BY-NC-SA-4.0 --compile --overwrite
}

fit pointer-small --train "$data"/train/it_* "$data"/train/en_* "$data"/train/fr_* "$data"/train/es_* \
  --dev "$data"/dev/* --out $out/pointer-multi --max-minutes 62
fit bracket-small --train "$data"/train/it_* --dev "$data"/dev/it_* --out "$work/bracket-it" --max-minutes 90
python trainer/label_isdt.py pointer-multi "$data"/unlabelled/it_isdt_train.words.txt "$work/it_isdt_model_labelled.conllu"
fit trainer/bracket-it-more.toml --from "$work/bracket-it" --train "$data"/train/it_* "$work/it_isdt_model_labelled.conllu" \
  --dev "$data"/dev/it_* --out $out/bracket-it --max-minutes 104
