# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need_postgres
need_chromium
need git git git
need nginx nginx-light nginx

# A Debian base image made from this machine's own package sources, so that nothing is pulled.
make_base_image() {
    { have podman && have buildah && have runc && have mmdebstrap; } ||
        apt_install podman buildah runc mmdebstrap
    export HANDRAIL_BASE_IMAGE=localhost/handrail-base
    # crun does not work with hybrid cgroups, nor Podman's default limits in a sandbox.
    export CONTAINERS_CONF="$HANDRAIL_TOOLS/containers.conf"
    mkdir -p "$HANDRAIL_TOOLS"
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

[ -z "${HANDRAIL_TOOLS:-}" ] || make_base_image
