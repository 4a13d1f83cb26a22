# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need git git git
