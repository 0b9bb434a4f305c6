#!/bin/sh
# Makes the bundled segmenters and word frequencies again, on one core: trainer/bundle_segmenters.sh DATA
# DATA has the folders open and closed, with the treebanks that NOTICE lists as allowing and as forbidding commercial use;
# dev; and raw, with it.txt, en.txt, fr.txt and es.txt.
set -e
data=$1
out=service/fronda/bundled
work=build/bundle
PATH="$PWD/.venv/bin:$PATH"

export OMP_NUM_THREADS=1

train() {
  name=$1
  shift
  fronda-train segmenter "$@" --text "$data"/raw/??.txt --dev "$data"/dev/it_* "$data"/dev/e[ns]_* "$data"/dev/fr_* \
    --out "$work/$name" --compile --overwrite
  mv "$work/$name"/segmenters/*.safetensors "$work/$name.safetensors"
}

python trainer/count_words.py $out/word_frequencies.npz "$data"/open/* "$data"/raw/??.txt
train first --from-scratch --train "$data"/open/* --recipe trainer/segmenters.toml --max-minutes 16
train open --from $work/first.safetensors --train "$data"/open/* --recipe trainer/segmenters.toml --max-minutes 11
train multi --from $work/first.safetensors --train "$data"/closed/* "$data"/open/* --recipe trainer/segmenters.toml --max-minutes 15

# The last minutes of each have the default learning rate, which is lower.
grep -v '^learning_rate' trainer/segmenters.toml > $work/last.toml
train open --from $work/open.safetensors --train "$data"/open/* --recipe $work/last.toml --max-minutes 5
train multi --from $work/multi.safetensors --train "$data"/closed/* "$data"/open/* --recipe $work/last.toml --max-minutes 5
cp $work/open.safetensors $work/multi.safetensors $out/segmenters/
