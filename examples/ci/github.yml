# Save this as .github/workflows/preview.yml, and preview.py as ci/preview.py.
name: Preview

# Never pull_request_target: that would give a fork's files a token that can write.
on: pull_request

permissions:
  contents: read
  pull-requests: write

# An older run must not overwrite the comment of a newer one.
concurrency:
  group: preview-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  preview:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      - name: Install kubedelta
        env:
          # Where you keep the static command that tools/release builds, and its checksum.
          KUBEDELTA_URL: ${{ vars.KUBEDELTA_URL }}
          KUBEDELTA_SHA256: ${{ vars.KUBEDELTA_SHA256 }}
        run: |
          curl --fail --silent --show-error --location --create-dirs --output "$RUNNER_TEMP/bin/kubedelta" "$KUBEDELTA_URL"
          echo "$KUBEDELTA_SHA256  $RUNNER_TEMP/bin/kubedelta" | sha256sum --check
          chmod +x "$RUNNER_TEMP/bin/kubedelta"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Preview and gate
        env:
          PREVIEW_TOKEN: ${{ github.token }}
        run: python3 ci/preview.py diff -k apps/shop --cluster-state ci/state.yaml --fail-on loses-data,breaks-api
