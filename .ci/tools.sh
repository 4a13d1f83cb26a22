# What only CI needs: a second PostgreSQL, checkers that we did not write, and a container engine.
# shellcheck shell=bash

install_outside_tools() {
    have micromamba || fail "CI installs Node and PostgreSQL 18 with micromamba, which is missing."
    mkdir -p "$HANDRAIL_TOOLS/npm"
    local conda="$HANDRAIL_TOOLS/conda" postgres="$HANDRAIL_TOOLS/postgres"
    [ -x "$conda/bin/node" ] ||
        micromamba create -y -q -p "$conda" -c conda-forge nodejs=26 actionlint docker-compose
    [ -x "$postgres/bin/postgres" ] || micromamba create -y -q -p "$postgres" -c conda-forge postgresql=18
    PATH="$conda/bin:$PATH" npm install --silent --no-audit --prefix "$HANDRAIL_TOOLS/npm" \
        @modelcontextprotocol/conformance@0.2.0-alpha.12 \
        @octokit/graphql-schema@16.0.0 @octokit/openapi@24.0.0 \
        @modelcontextprotocol/inspector@2.12 \
        @modelcontextprotocol/server-filesystem@2026.8.31
    # Only for its copy of the registry's published schema.
    uv pip install --quiet --no-deps --target "$HANDRAIL_TOOLS/registry" skillsaw==0.22.0

    local debian=(/usr/lib/postgresql/*/bin)
    export HANDRAIL_POSTGRES_BIN="${debian[0]}:$postgres/bin"
}

# A Debian base image made from this machine's own package sources, so that nothing is pulled.
make_base_image() {
    { have podman && have buildah && have runc && have mmdebstrap; } ||
        apt_install podman buildah runc mmdebstrap
    export HANDRAIL_BASE_IMAGE=localhost/handrail-base
    # crun does not work with hybrid cgroups, nor Podman's default limits in a sandbox.
    export CONTAINERS_CONF="$HANDRAIL_TOOLS/containers.conf"
    printf '[engine]\nruntime = "runc"\n' >"$CONTAINERS_CONF"
    export HANDRAIL_CONTAINER_FLAGS="--ulimit nofile=1024:1024 --ulimit nproc=4096:4096"
    podman image exists "$HANDRAIL_BASE_IMAGE" && return

    local sources=/etc/apt/sources.list.d/debian.sources trusted=/usr/local/share/ca-certificates
    [ -f "$sources" ] || sources=/etc/apt/sources.list
    # The image trusts what this machine trusts, for a package mirror with a private authority.
    local bundle=/etc/ssl/certs/ca-certificates.crt
    mmdebstrap --quiet --variant=apt --customize-hook="mkdir -p \"\$1$trusted\"" \
        --customize-hook="sync-in $trusted $trusted" bookworm - "$sources" |
        podman import --quiet -c "ENV SSL_CERT_FILE=$bundle" -c "ENV PIP_CERT=$bundle" \
            -c "ENV PATH=/usr/sbin:/usr/bin:/sbin:/bin" - "$HANDRAIL_BASE_IMAGE"
}
