name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The runner's own user is not root. .ci/run needs root to install with apt, and so do the
    # tests that play another account. The container gives that, and Debian 12's packages.
    container:
      image: python:3.11-bookworm
      # --init reaps the processes that tests kill. The rest lets a test mount a small disk.
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # A test installs the project from this clone, by its git URL.
          persist-credentials: false
      - name: Let root use the runner's clone
        run: chown -R root:root "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-version: 2.9.0-0
          init-shell: none
      - run: bash .ci/run
