name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.15
            3.14
      - uses: actions/cache@v4 # pybullet takes minutes to compile
        with:
          path: ~/.cache/uv
          key: uv-${{ hashFiles('constraints.txt') }}
      - run: bash .ci/run

  # The README's line, from wheels alone.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: 'pip install --only-binary :all: -c constraints.txt -e ".[dev]"'
      - run: python -m pytest
