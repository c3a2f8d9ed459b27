#!/bin/bash
# Equations from records or fields: sbatch cluster/discover.sbatch RESULT.h5 DATA... [OPTION...]
# Submit it from the project's folder, or set ENSIFT_HOME to that. job.sh lists the other settings.
#SBATCH --job-name=ensift-discover
#SBATCH --ntasks=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%j.log

exec "${ENSIFT_HOME:-$SLURM_SUBMIT_DIR}/cluster/job.sh" "$1" discover "${@:2}"
