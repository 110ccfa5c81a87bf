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
    # LLVM 24 needs CMake 3.31, which older Debian lacks.
    container: rust:1.95-trixie
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge and its first parent, which is the base of the pull request.
          fetch-depth: 2

      - name: Build llc without the patch and with it, and mirfuzz
        env:
          MIRFUZZ_REPOSITORY: ${{ vars.MIRFUZZ_REPOSITORY }}
        run: |
          apt-get update && apt-get install -y cmake ninja-build lld qemu-user
          git config --global --add safe.directory "$PWD"
          git checkout --quiet HEAD^1
          cmake -G Ninja -S llvm -B build -DCMAKE_BUILD_TYPE=Release \
            -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_TARGETS_TO_BUILD="$BACK_END"
          ninja -C build llc
          install -D build/bin/llc before/bin/llc
          git checkout --quiet "$GITHUB_SHA"
          ninja -C build llc
          cargo install --locked --git "$MIRFUZZ_REPOSITORY" mirfuzz

      - name: Try the near misses of the tests that the patch touches
        run: |
          mkdir touched
          git diff -z --name-only --diff-filter=d HEAD^1 -- "llvm/test/CodeGen/$BACK_END/*.ll" |
            xargs -0 --no-run-if-empty cp --parents -t touched
          [ -z "$(ls touched)" ] || mirfuzz fuzz --corpus touched --no-generate --time 5m \
            --oracle verifier,execution --against before/bin/llc --regressions-only --fail-on-new

      - name: Fuzz
        run: mirfuzz fuzz --target "$TARGET" --time 10m --known "$KNOWN" --fail-on-new

      # `mirfuzz list` and `mirfuzz repro` read it.
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: mirfuzz.db
