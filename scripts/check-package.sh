#!/bin/sh
# Installs mirfuzz outside the checkout, and has an ordinary user fuzz, reduce and serve with it.
#   archives  from what `cargo package` makes of the working tree
#   git       from a repository of the tracked files, with `cargo install --git`
set -eu

NOBODY=65534

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d --tmpdir "mirfuzz package.XXXXXX")
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# Under the profile of the tests and in their folder, so that no dependency is built again.
cargo_install() {
    for crate in execute generator ir mir reducer value-flow verifier; do
        # These are built again from the copy, and optimizing them would take longer than the check.
        set -- --config "profile.dev.package.mirfuzz-$crate.opt-level=0" "$@"
    done
    cargo install --quiet --debug --root "$work" --target-dir "$checkout/target" "$@"
}

archives() {
    (cd "$checkout" && cargo package --quiet --workspace --locked --allow-dirty --no-verify --target-dir "$work")
    for archive in "$work"/package/*.crate; do
        name=$(basename "${archive%-*}")
        mkdir "$work/$name"
        tar -xzf "$archive" -C "$work/$name" --strip-components 1
        [ "$name" = mirfuzz ] || echo "patch.crates-io.$name.path = '$work/$name'" >>"$work/patches.toml"
    done
    # Keeps the locked versions of all but the patched packages, which `cargo install` would not.
    cargo fetch --quiet --config "$work/patches.toml" --manifest-path "$work/mirfuzz/Cargo.toml"
    cargo_install --locked --config "$work/patches.toml" --path "$work/mirfuzz"
}

# A copy, since cargo cannot fetch from a shallow checkout.
repository() {
    git init --quiet "$work/repository"
    (cd "$checkout" && git ls-files -z | xargs -0 cp --parents --no-dereference -t "$work/repository")
    git -C "$work/repository" add --all
    git -C "$work/repository" -c user.name=check -c user.email=check@localhost commit --quiet --message "The tracked files"
    CARGO_NET_GIT_FETCH_WITH_CLI=true cargo_install --locked --git "file://$work/repository" mirfuzz
}

case ${1:-archives} in
archives) archives ;;
git) repository ;;
*) echo "usage: $0 [archives|git]" >&2 && exit 2 ;;
esac

mkdir "$work/home"
cd "$work/home"
set -- env -u MIRFUZZ_CACHE -u XDG_CACHE_HOME HOME="$PWD" "$work/bin/mirfuzz"
if [ "$(id -u)" = 0 ]; then
    chown -R "$NOBODY" "$work"
    set -- setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups "$@"
fi

"$@" fuzz --target thumb2 --scenario generic --oracle verifier --cases 20 --seed 1 --no-reduce --json | grep -q '"cases":20,'

"$@" generate --target thumb2 --scenario generic --size 80 >large.mir
printf '#!/bin/sh\ngrep -q " = G_" input.mir\n' >interesting.sh
chmod +x interesting.sh
cp large.mir input.mir
"$@" reduce input.mir --test ./interesting.sh -o small.mir
[ "$(grep -c ' = G_' small.mir)" -lt "$(grep -c ' = G_' large.mir)" ]

mkfifo announcement
"$@" serve --quiet --listen 127.0.0.1:0 >announcement &
server=$!
read -r _ _ _ url <announcement
curl --silent --fail --noproxy '*' "$url" | grep -q 'style.css'
curl --silent --fail --noproxy '*' --output /dev/null "${url%/}/assets/style.css"
echo "The installed mirfuzz fuzzes, reduces and serves."
