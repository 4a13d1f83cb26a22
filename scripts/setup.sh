# Functions that install what is missing, for scripts/test, .ci/run and tests/*/needs.sh.
# shellcheck shell=bash

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/handrail-dev"

fail() { echo "$*" >&2; exit 1; }
have() { PATH="$PATH:/usr/sbin" command -v "$1" >/dev/null; }
have_file() { compgen -G "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_install() {
    [ $# -gt 0 ] || return 0
    echo "Installing, which needs root: $*" >&2
    as_root apt-get update -qq || true  # old lists may do
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@" >/dev/null || fail "Could not install $*. Install them, then run this again."
}

# A private copy of uv, as pip can install it without touching the system's Python.
install_uv() {
    python3 -m venv "$CACHE/uv" 2>/dev/null || { apt_install python3-venv; python3 -m venv "$CACHE/uv"; }
    "$CACHE/uv/bin/pip" install --quiet "$1"
    mkdir -p "$CACHE/bin"
    ln -sf "$CACHE/uv/bin/uv" "$CACHE/uv/bin/uvx" "$CACHE/bin"
    export PATH="$CACHE/bin:$PATH"
}

need_uv() { have uv || install_uv uv; }

# need COMMAND DEBIAN_PACKAGE HOMEBREW_FORMULA: install a program unless it is there.
need() {
    if have "$1"; then
        return
    elif have apt-get; then
        apt_install "$2"
    elif have brew; then
        brew install "$3"
    else
        fail "These tests need $1. Install it, then run this again."
    fi
}

need_postgres() {
    if have apt-get; then
        have_file '/usr/lib/postgresql/*/bin/initdb' || apt_install postgresql
    elif have brew; then
        have initdb || have_file "$(brew --prefix)/opt/postgresql*/bin/initdb" || brew install postgresql@17
    else
        have initdb || fail "These tests need PostgreSQL. Install it, then run this again."
    fi
}

need_chromium() {
    if have apt-get; then
        /sbin/ldconfig -p | grep libatomic >/dev/null || apt_install libatomic1  # for Playwright's driver
        have chromium || have google-chrome || apt_install chromium fonts-dejavu-core
    elif have brew; then
        have chromium || have_file '/Applications/Google Chrome.app' || brew install --cask google-chrome
    fi
}

# The rest install into $HANDRAIL_TOOLS, and do nothing unless that is set.

# need_conda NAME PACKAGE...: an environment of conda-forge's packages, in $HANDRAIL_TOOLS/NAME.
need_conda() {
    local folder="${HANDRAIL_TOOLS:-}/$1"
    shift
    [ -n "${HANDRAIL_TOOLS:-}" ] || return 0
    [ "$(cat "$folder/.packages" 2>/dev/null)" != "$*" ] || return 0
    have micromamba || fail "HANDRAIL_TOOLS is set, and installing $* needs micromamba."
    echo "Installing: $*" >&2
    micromamba create -y -q -p "$folder" -c conda-forge "$@" >/dev/null
    echo "$*" >"$folder/.packages"
}

need_node() { need_conda conda nodejs=26 actionlint docker-compose; }

# need_npm NAME PACKAGE...: npm's packages, in $HANDRAIL_TOOLS/NAME/node_modules.
need_npm() {
    local folder="${HANDRAIL_TOOLS:-}/$1"
    shift
    [ -n "${HANDRAIL_TOOLS:-}" ] || return 0
    [ "$(cat "$folder/.packages" 2>/dev/null)" != "$*" ] || return 0
    need_node
    echo "Installing: $*" >&2
    mkdir -p "$folder"
    PATH="$HANDRAIL_TOOLS/conda/bin:$PATH" npm install --silent --no-audit --prefix "$folder" "$@"
    echo "$*" >"$folder/.packages"
}

need_outside_checkers() {
    need_npm npm \
        @modelcontextprotocol/conformance@0.2.0-alpha.12 \
        @octokit/graphql-schema@16.0.0 @octokit/openapi@24.0.0 \
        @modelcontextprotocol/inspector@2.12 \
        @modelcontextprotocol/server-filesystem@2026.8.31
}
