#!/bin/sh
# One shard for each task of the array. The arguments go to `mirfuzz nightly`:
#   sbatch deploy/slurm/nightly.sh --time 6h --server https://fuzz.example.org
# mirfuzz must be on PATH, with MIRFUZZ_BINARIES and MIRFUZZ_TOKEN set.
#SBATCH --job-name=mirfuzz
#SBATCH --array=0-7
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2G
#SBATCH --time=8:00:00
#SBATCH --requeue
#SBATCH --output=mirfuzz-%A-%a.log
set -eu

shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))
exec mirfuzz nightly \
    --shard "$shard/$SLURM_ARRAY_TASK_COUNT" \
    --jobs "$SLURM_CPUS_PER_TASK" \
    --state "mirfuzz-state/$shard" \
    --summary "mirfuzz-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.md" \
    "$@"
