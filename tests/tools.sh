#!/bin/sh
# Installs the programs that some tests drive, where it can: Debian's as root, and conda-forge's with micromamba.
# A test whose program is missing is skipped, or fails if REQUIRE_TOOLS is set.
set -e
tools=$PWD/.tools
PATH="$tools/bin:$tools/usr/bin:$PATH"
has() { command -v "$1" >/dev/null; }

if ! has docker-compose && has micromamba; then
  rm -rf "$tools"
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge docker-compose
fi
if ! { has chromium && has promtool; } && has apt-get && [ "$(id -u)" = 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
  # Prometheus is only unpacked, since installing it would start a service.
  mkdir -p "$tools" && cd "$tools"
  apt-get download -qq prometheus 2>/dev/null
  dpkg --extract prometheus_*.deb . && rm prometheus_*.deb
fi
