# Builds the addon on each platform, and packs one tarball that holds them all. It publishes nothing.
name: Prebuilds

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  ONNXRUNTIME_NODE_INSTALL: skip

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Debian 12 has the oldest C library among the systems with GCC 12.
          - { platform: linux-x64, runner: ubuntu-24.04, container: "node:26-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "node:26-bookworm" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2022 }
          - { platform: win32-arm64, runner: windows-11-arm }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci --ignore-scripts
      - run: npm run prepare
      - name: Test the prebuild itself
        run: npx vitest run test/build.test.ts test/features.test.ts test/flow.test.ts test/layouts.test.ts
        env:
          PREBUILDS_ONLY: "1"
      - uses: actions/upload-artifact@v7
        with:
          name: prebuild-${{ matrix.platform }}
          path: prebuilds/
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/download-artifact@v8
        with:
          pattern: prebuild-*
          path: prebuilds
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - run: npm run build:js
      # Packing would otherwise build the addon again, over this platform's prebuild.
      - run: npm pkg delete scripts.prepare && npm pack
      - run: npx publint run --strict tsgn-*.tgz && npx attw --profile esm-only tsgn-*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: tsgn-*.tgz
          if-no-files-found: error
