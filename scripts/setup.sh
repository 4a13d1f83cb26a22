# Functions that install what is missing, for scripts/test and .ci/run.
# shellcheck shell=bash

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/handrail-dev"

fail() { echo "$*" >&2; exit 1; }
have() { PATH="$PATH:/usr/sbin" command -v "$1" >/dev/null; }
have_file() { compgen -G "$1" >/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_install() {
    [ $# -gt 0 ] || return 0
    echo "Installing: $*" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" \
        >/dev/null || fail "Could not install $*. Install them, then run this again."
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

need_services() {
    local missing=()
    if have apt-get; then
        have_file '/usr/lib/postgresql/*/bin/initdb' || missing+=(postgresql)
        have pgbouncer || missing+=(pgbouncer)
        have nginx || missing+=(nginx-light)
        have git || missing+=(git)
        /sbin/ldconfig -p | grep libatomic >/dev/null || missing+=(libatomic1)  # for Playwright's driver
        have chromium || have google-chrome || missing+=(chromium fonts-dejavu-core)
        apt_install "${missing[@]}"
        local newest
        newest=$(basename "$(printf '%s\n' /usr/lib/postgresql/* | sort -V | tail -n 1)")
        have_file "/usr/share/postgresql/$newest/extension/hypopg.control" ||
            apt_install "postgresql-$newest-hypopg"
    elif have brew; then
        have initdb || have_file "$(brew --prefix)/opt/postgresql*/bin/initdb" || brew install postgresql@17
        have pgbouncer || brew install pgbouncer
        have nginx || brew install nginx
        have chromium || have_file '/Applications/Google Chrome.app' || brew install --cask google-chrome
    else
        echo "No apt-get or brew: PostgreSQL, PgBouncer, nginx and Chromium must be installed." >&2
    fi
}
