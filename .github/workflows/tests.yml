# The README's test command, on each system that students use.
name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os != 'Windows'
        run: python3 -m venv .venv && .venv/bin/pip install -e ".[dev]" && .venv/bin/pytest -n auto
      - if: runner.os == 'Windows'
        shell: pwsh
        # `python` and not `py`, which would choose the runner's newest Python.
        run: python -m venv .venv; .venv\Scripts\pip install -e ".[dev]"; .venv\Scripts\pytest -n auto
