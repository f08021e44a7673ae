# This workflow has never been run. Only .ci/run has, on Debian 12. Prephrase itself has never run
# on Windows or macOS, so expect the first run there to find faults.
name: CI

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
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm # .ci/run installs Debian's packages, as root.
      options: --init --shm-size 2g # Killed daemons must be reaped, and Ray shares memory.
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
        env:
          # The default build of torch brings several GB of CUDA libraries.
          PIP_FIND_LINKS: https://download.pytorch.org/whl/cpu/torch/

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install with no compiler
        run: python -m pip install --only-binary ":all:" --no-binary ipadic ".[dev]"
      - name: Follow the README
        run: prephrase translate examples/manual.xlf --engine t5-small
      - run: prephrase stop
      - run: python -m pytest -rs
