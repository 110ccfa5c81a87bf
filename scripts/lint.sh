#!/bin/sh
# Formatters, linters and type checkers, for each language in the project.
set -eu
cd "$(dirname "$0")/.."

cargo fmt --all --check
cargo clippy --workspace --all-targets --locked -- -D warnings
# Tests that need outside data are left out of --all-targets.
cargo clippy --workspace --test '*' --locked -- -D warnings
cargo check --workspace --locked

cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings

git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck

git ls-files -z '*.cpp' | xargs -0 cppcheck --quiet --error-exitcode=1 --std=c++17 --enable=warning,performance,portability

npx --yes eslint@8.57.1 --no-eslintrc --config scripts/eslint.json --max-warnings 0 dashboard
npx --yes --package typescript@5.6.3 tsc --noEmit --allowJs --checkJs --target es2022 --lib es2022,dom,dom.iterable dashboard/assets/*.js
