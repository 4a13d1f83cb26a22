# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need_postgres
need pgbouncer pgbouncer pgbouncer
if have apt-get; then
    debian_version=$(basename "$(printf '%s\n' /usr/lib/postgresql/* | sort -V | tail -n 1)")
    have_file "/usr/share/postgresql/$debian_version/extension/hypopg.control" ||
        apt_install "postgresql-$debian_version-hypopg"
    have_file "/usr/share/postgresql/$debian_version/extension/postgis_topology.control" ||
        apt_install "postgresql-$debian_version-postgis-3"
    if [ -n "${HANDRAIL_TOOLS:-}" ]; then
        need_conda postgres postgresql=18.6 postgis=3.6.3 pgvector=0.8.1
        export HANDRAIL_POSTGRES_BIN="/usr/lib/postgresql/$debian_version/bin:$HANDRAIL_TOOLS/postgres/bin"
    fi
fi
