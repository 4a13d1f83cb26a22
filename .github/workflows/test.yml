name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: scripts/lint

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.13" }
          # The suites that touch the system. They are those that pass under Wine and on the
          # stand-in for a Mac's disk, and they need no database, browser or container.
          - os: macos-latest
            python: "3.13"
            tests: tests/cli tests/filesystem tests/search tests/shared/files tests/shared/sandbox
          - os: windows-latest
            python: "3.13"
            tests: tests/cli tests/filesystem tests/search tests/shared/files tests/shared/sandbox
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: scripts/test ${{ matrix.tests }}
        shell: bash
