# While changesets are pending, this keeps a pull request open that applies them. Merging it publishes the new versions.
name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/check.yml

  pack:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # npm clones this checkout for check-git.
          fetch-depth: 0
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: pnpm install --frozen-lockfile
      - run: pnpm pack:all "$RUNNER_TEMP/tarballs" --portable --repository "git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: pnpm release check-git
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: ${{ runner.temp }}/tarballs

  install:
    needs: pack
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
        node: [20, 24]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v4
        with:
          name: tarballs
          path: ${{ runner.temp }}/tarballs
      - run: pnpm install --frozen-lockfile
      - run: pnpm release check "$RUNNER_TEMP/tarballs"

  publish:
    needs: [check, install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
      # npm signs the provenance with it.
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          name: tarballs
          path: ${{ runner.temp }}/tarballs
      - run: pnpm install --frozen-lockfile
      - uses: changesets/action@v1
        with:
          title: Release the pending changes
          commit: Release the pending changes
          version: pnpm run release:version
          publish: pnpm release publish ${{ runner.temp }}/tarballs
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
