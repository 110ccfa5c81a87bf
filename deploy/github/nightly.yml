# Copy this to .github/workflows/ in a fork of mirfuzz. It needs the repository variable
# MIRFUZZ_SERVER and the secret MIRFUZZ_TOKEN. A shard fails if it finds something new.
name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4

      # For another LLVM, build or fetch it here and set MIRFUZZ_LLC.
      # For an installed trunk, also set MIRFUZZ_LLVM_COMMITTED, which orders the nights.
      - name: Build
        run: |
          scripts/setup.sh fuzz
          echo "$PWD/.tools/bin" >> "$GITHUB_PATH"
          cargo build --release --locked

      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-${{ matrix.shard }}-

      - name: Fuzz
        env:
          MIRFUZZ_SERVER: ${{ vars.MIRFUZZ_SERVER }}
          MIRFUZZ_TOKEN: ${{ secrets.MIRFUZZ_TOKEN }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >-
          target/release/mirfuzz nightly --time 4h --shard "$SHARD"
          --server "$MIRFUZZ_SERVER" --summary "$GITHUB_STEP_SUMMARY"

      - uses: actions/cache/save@v4
        if: always()
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}

      # If the server was down, `mirfuzz import` takes these later.
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: artifacts-${{ matrix.shard }}
          path: fuzz/artifacts
