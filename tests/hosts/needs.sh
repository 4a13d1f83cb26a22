# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need_postgres
need_chromium
need git git git
need_conda node22 nodejs=22
need_npm hosts \
    @anthropic-ai/claude-code@2.1.335 @google/gemini-cli@0.72.0 @openai/codex@0.177.4 \
    cline@3.0.76 opencode-ai@1.19.5 @anthropic-ai/mcpb@2.1.2
