# Copy this to .github/workflows/ in your fork of LLVM, and commit the file of known failures that
# `mirfuzz fuzz --known llvm/mirfuzz-known.txt --update-known` writes on your main branch. It needs the
# repository variable MIRFUZZ_REPOSITORY, the address of mirfuzz's source.
name: mirfuzz

on:
  pull_request:
    paths: ["llvm/lib/CodeGen/**", "llvm/lib/Target/**"]

permissions:
  contents: read

env:
  BACK_END: AArch64
  TARGET: aarch64
  KNOWN: llvm/mirfuzz-known.txt
  MIRFUZZ_LLC: build/bin/llc

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4

      - name: Build llc and mirfuzz
        env:
          MIRFUZZ_REPOSITORY: ${{ vars.MIRFUZZ_REPOSITORY }}
        run: |
          apt-get update && apt-get install -y cmake ninja-build
          cmake -G Ninja -S llvm -B build -DCMAKE_BUILD_TYPE=Release \
            -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_TARGETS_TO_BUILD="$BACK_END"
          ninja -C build llc
          cargo install --locked --git "$MIRFUZZ_REPOSITORY" mirfuzz

      - name: Fuzz
        run: mirfuzz fuzz --target "$TARGET" --time 10m --known "$KNOWN" --fail-on-new

      # `mirfuzz list` and `mirfuzz repro` read it.
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: mirfuzz.db
