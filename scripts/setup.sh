#!/bin/sh
# Installs what is missing for `binary` (a mirfuzz that is built), `run` (building it), `test` or `lint`.
# Each includes the one before. `fuzz` is `run` with cargo-fuzz,
# and `known` is `test` with the LLVMs of the known answers.
# What does not come from apt goes under .tools/, whose bin/ the Makefile puts on PATH.
set -eu

OLDEST_LLVM=19
INSTALLED_LLVM=22

cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/bin:$PATH

has() { command -v "$1" >/dev/null; }

fail() {
    echo "setup: $*" >&2
    exit 2
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo "$@"; fi
}

apt_is_fresh=
apt_install() {
    has apt-get || return 1
    [ -n "$apt_is_fresh" ] || as_root apt-get update -qq || return 1
    apt_is_fresh=yes
    echo "setup: installing $*" >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need PROGRAM DEBIAN_PACKAGE...
need() {
    program=$1
    shift
    has "$program" || apt_install "$@" || fail "$program is missing: install it (on Debian: $*)"
}

llvm_major() {
    "$1" --version 2>/dev/null | sed -n 's/.*LLVM version \([0-9]*\).*/\1/p'
}

# Prints the llc that mirfuzz will pick, unless that is too old.
newest_llc() (
    if [ -n "${MIRFUZZ_LLC:-}" ]; then
        command -v "$MIRFUZZ_LLC"
        exit
    fi
    newest='' best=$((OLDEST_LLVM - 1))
    IFS=:
    for directory in $PATH; do
        for llc in "$directory"/llc "$directory"/llc-[0-9]*; do
            major=$(llvm_major "$llc")
            if [ "${major:-0}" -gt "$best" ]; then newest=$llc best=$major; fi
        done
    done
    [ -n "$newest" ] && echo "$newest"
)

conda_llvm() {
    has micromamba || return 1
    micromamba create -y -q -p "$tools/llvm" -c conda-forge "llvmdev=$INSTALLED_LLVM" "lld=$INSTALLED_LLVM"
    mkdir -p "$tools/bin"
    ln -sf "$tools/llvm/bin/llc" "$tools/bin/llc"
}

for_running() {
    has cargo || fail "cargo is missing: install Rust 1.95 or later"
    for_binary
}

for_binary() {
    need c++ g++
    if ! llc=$(newest_llc); then
        [ -z "${MIRFUZZ_LLC:-}" ] || fail "MIRFUZZ_LLC names $MIRFUZZ_LLC, which is no program"
        apt_install "llvm-$INSTALLED_LLVM" "llvm-$INSTALLED_LLVM-dev" || conda_llvm ||
            fail "install LLVM $OLDEST_LLVM or later with its headers: llvm-$INSTALLED_LLVM and llvm-$INSTALLED_LLVM-dev with apt, or llvmdev from conda-forge"
        llc=$(newest_llc)
    fi
    major=$(llvm_major "$llc")
    config=$(dirname "$(readlink -f "$llc")")/llvm-config
    [ -x "$config" ] && [ -f "$("$config" --includedir)/llvm/MC/MCInstrInfo.h" ] || apt_install "llvm-$major-dev" ||
        fail "the headers of $llc are missing: install them (on Debian: llvm-$major-dev)"
    (for_executing) || echo "setup: until then, the execution oracle is off" >&2
}

for_executing() {
    [ -x "$(dirname "$config")/ld.lld" ] || has "ld.lld-$major" || has ld.lld || apt_install "lld-$major" || need ld.lld lld
    need qemu-aarch64 qemu-user
    need qemu-riscv64 qemu-user
    need qemu-system-arm qemu-system-arm
    for_libraries || echo "setup: without runtime libraries, functions that call one are not run" >&2
}

# The runtime libraries that compiled code calls, for division, soft floats and mathematics.
for_libraries() {
    has dpkg-query || return 1
    set -- "libclang-rt-$major-dev" gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf
    gcc=$(c++ -dumpversion | cut -d. -f1)
    for machine in amd64 arm64 armel armhf i386 mips mipsel mips64 mips64el ppc64el s390x; do
        [ "$machine" = "$(dpkg --print-architecture)" ] || set -- "$@" "libgcc-$gcc-dev-$machine-cross" "libc6-dev-$machine-cross"
    done
    for package in "$@"; do
        shift
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || set -- "$@" "$package"
    done
    [ $# = 0 ] || apt_install "$@" && return
    # A distribution may lack some, and the others are still of use.
    for package in "$@"; do apt_install "$package" || true; done
    return 1
}

for_testing() {
    for_running
    for_executing
    need chromedriver chromium chromium-driver
    need sqlite3 sqlite3
    need curl curl
    need openssl openssl
    /usr/bin/python3 -c "import feedparser" 2>/dev/null || apt_install python3-feedparser ||
        fail "Python's feedparser is missing: install it (on Debian: python3-feedparser)"
    [ -x /usr/sbin/nginx ] || need nginx nginx-light
    [ -x "$(dirname "$config")/lit" ] || need lit "llvm-$major-tools"
}

for_fuzzing() {
    for_running
    # It only starts cargo, so it need not be optimized.
    has cargo-fuzz || CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --root "$tools" cargo-fuzz@0.13.2
}

# The known answers are those of these two releases.
for_known_answers() {
    for_testing
    need llc-22 llvm-22 llvm-22-dev
    need llc-19 llvm-19
    # One build of LLVM 23 is against libc++.
    need clang++-19 clang-19
    [ -d /usr/lib/llvm-19/include/c++/v1 ] || apt_install libc++-19-dev libc++abi-19-dev || fail "libc++ is missing (on Debian: libc++-19-dev)"
}

for_linting() {
    for_testing
    need shellcheck shellcheck
    need cppcheck cppcheck
    need npx npm
}

case ${1:-run} in
binary) for_binary ;;
run) for_running ;;
test) for_testing ;;
fuzz) for_fuzzing ;;
known) for_known_answers ;;
lint) for_linting ;;
*) fail "usage: $0 [binary|run|test|lint|fuzz|known]" ;;
esac
