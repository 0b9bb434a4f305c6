#!/bin/sh
# Installs the programs that some tests drive, where it can. A test whose program is missing is skipped,
# or fails if REQUIRE_TOOLS is set.
set -e
PATH="$PWD/.tools/bin:$PATH"

if ! command -v promtool >/dev/null || ! command -v docker-compose >/dev/null; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.tools" --channel conda-forge prometheus docker-compose
  fi
fi
if ! command -v chromium >/dev/null && command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi
