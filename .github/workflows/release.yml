# Builds and checks the packages of each platform, and keeps them as artifacts. It publishes nothing.
#
# NOT YET RUN: tools/release has been run only on Linux x86-64, and this workflow has only been linted.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A wheel needs the glibc that it was built on, so Linux is the oldest runner.
          - { runner: ubuntu-22.04, parts: wheel sdist npm command }
          - { runner: ubuntu-22.04-arm, parts: wheel command }
          - { runner: macos-15, parts: wheel command }
          - { runner: macos-15-intel, parts: wheel command }
          - { runner: windows-2025, parts: wheel command }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Build and check
        shell: bash
        env:
          PARTS: ${{ matrix.parts }}
        run: |
          rustup update stable --no-self-update
          read -ra parts <<< "$PARTS"
          python tools/release "${parts[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error
