# A tag such as v0.1.0 builds binaries and wheels, tries each, and attaches them to a draft release.
name: release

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
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      NAME: patchsift-${{ matrix.target }}
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build and try the binary
        run: |
          cargo install --locked --no-track --path crates/cli --root "$NAME"
          "$NAME/bin/patchsift" scan examples/patches
          "$NAME/bin/patchsift" man "$NAME/man"
          mkdir dist "$NAME/completions"
          for shell in bash fish powershell zsh; do
            "$NAME/bin/patchsift" completions "$shell" > "$NAME/completions/$shell"
          done
          cp README.md LICENSE NOTICE "$NAME"
          tar czf "dist/$NAME.tar.gz" "$NAME"
      - name: Build and try the wheel
        run: |
          pip install "$(grep ^maturin .ci/requirements.txt | tr -d '\r')"
          maturin build --release --out dist
          pip install --no-index --find-links dist patchsift
          python -c "import patchsift; assert patchsift.rank('examples/patches')"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Attach the files and their checksums
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "" -- * ../SHA256SUMS
