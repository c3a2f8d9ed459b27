#!/bin/bash
# A network: sbatch cluster/train.sbatch RESULT.h5 DECK [OPTION...]
# Submit it from the project's folder, or set ENSIFT_HOME to that. job.sh lists the other settings.
#SBATCH --job-name=ensift-train
#SBATCH --ntasks=32
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%j.log

exec "${ENSIFT_HOME:-$SLURM_SUBMIT_DIR}/cluster/job.sh" "$1" train "${@:2}"
