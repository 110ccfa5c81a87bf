#!/bin/sh
# Tries a recipe of deploy/ on real programs, which it starts on loopback and ends again.
#   github      needs actionlint
#   kubernetes  needs etcd, kube-apiserver, kubectl and openssl
#   slurm       needs root, slurm-wlm, mirfuzz on PATH and MIRFUZZ_BINARIES
set -eu

deploy=$(cd "$(dirname "$0")/../deploy" && pwd)
work=$(mktemp -d)
started=
# shellcheck disable=SC2086 # It is a list of ids.
trap '[ -z "$started" ] || kill -KILL $started; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
cd "$work"

start() {
    "$@" >"$1.log" 2>&1 &
    started="$started $!"
}

eventually() {
    for _ in $(seq 180); do
        "$@" >/dev/null 2>&1 && return
        sleep 1
    done
    tail ./*.log >&2
    echo "gave up waiting for: $*" >&2
    exit 1
}

kubernetes() {
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >tokens
    openssl genrsa -out accounts.key 2048
    start etcd --listen-client-urls http://127.0.0.1:18379 --advertise-client-urls http://127.0.0.1:18379 \
        --listen-peer-urls http://127.0.0.1:18380
    start kube-apiserver --etcd-servers http://127.0.0.1:18379 --cert-dir certificates \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port 18443 --endpoint-reconciler-type none \
        --token-auth-file tokens --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer mirfuzz \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
    set -- kubectl --kubeconfig /dev/null --cache-dir cache --server https://127.0.0.1:18443 \
        --certificate-authority certificates/apiserver.crt --token "$token"
    eventually "$@" get --raw /readyz
    eventually "$@" label namespace default pod-security.kubernetes.io/warn=restricted
    "$@" version
    "$@" apply --dry-run=server --validate=strict --warnings-as-errors -f "$deploy/kubernetes"
}

is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }

slurm() {
    host=$(hostname -s)
    cat >slurm.conf <<END
ClusterName=check
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=18817
SlurmdPort=18818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmdSpoolDir=$work/spool
StateSaveLocation=$work/state
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4096
PartitionName=all Nodes=ALL Default=YES
END
    export SLURM_CONF="$work/slurm.conf" MIRFUZZ_SPOOL="$work/uploads"
    mungekey --create --keyfile munge.key
    start munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --seed-file "$work/munge.seed"
    eventually test -S munge.socket
    start slurmctld -D
    start slurmd -D
    MIRFUZZ_TOKEN=$(mirfuzz token create slurm)
    export MIRFUZZ_TOKEN
    start mirfuzz serve --listen 127.0.0.1:18642
    eventually is_idle
    status=0
    sbatch --wait --array=0-1 --cpus-per-task=1 "$deploy/slurm/nightly.sh" \
        --time 30s --target aarch64 --reduce-time 10s --server http://127.0.0.1:18642 || status=$?
    tail -n 30 mirfuzz-*.log mirfuzz-*.md
    [ "$status" -le 1 ] && [ "$(cat mirfuzz-*.md | grep -c '^| passes | [1-9]')" = 2 ]
}

case ${1:-} in
github) actionlint "$deploy"/github/*.yml ;;
kubernetes) kubernetes ;;
slurm) slurm ;;
*) echo "usage: $0 github|kubernetes|slurm" >&2 && exit 2 ;;
esac
