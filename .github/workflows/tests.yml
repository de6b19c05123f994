name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Install the system packages, run the checks and the README's test command
        if: runner.os == 'Linux'
        run: .ci/run

      # With CI set, a test fails if it lacks a tool. These two systems have no X11 tools and may
      # have no OpenGL 3.3, so CI is emptied and those tests skip.
      - name: Run the README's test command
        if: runner.os == 'macOS'
        env:
          CI: ""
        run: python3 -m venv .venv && .venv/bin/pip install -e ".[dev]" && .venv/bin/pytest
      - name: Run the README's test command for Windows
        if: runner.os == 'Windows'
        env:
          CI: ""
        shell: cmd
        run: python -m venv .venv && .venv\Scripts\pip install -e ".[dev]" && .venv\Scripts\pytest
