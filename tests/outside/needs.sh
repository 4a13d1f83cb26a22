# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need_postgres
need_chromium
need_outside_checkers
if [ -n "${HANDRAIL_TOOLS:-}" ]; then
    # Only for its copy of the registry's published schema.
    uv pip install --quiet --no-deps --target "$HANDRAIL_TOOLS/registry" skillsaw==0.22.0
fi
