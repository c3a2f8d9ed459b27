#!/bin/bash
# One command with many seeds: sbatch cluster/seeds.sbatch STEM COMMAND ARGUMENT...
# Each task of the array takes its index as the seed, and writes STEM-SEED.h5.
# Submit it from the project's folder, or set ENSIFT_HOME to that. job.sh lists the other settings.
#SBATCH --job-name=ensift-seeds
#SBATCH --array=0-9
#SBATCH --ntasks=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%A_%a.log

exec "${ENSIFT_HOME:-$SLURM_SUBMIT_DIR}/cluster/job.sh" "$1-$SLURM_ARRAY_TASK_ID.h5" "$2" \
  --seed "$SLURM_ARRAY_TASK_ID" "${@:3}"
