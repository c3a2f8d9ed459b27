#!/bin/bash
# A calibration: sbatch cluster/calibrate.sbatch RESULT.h5 DECK [OPTION...]
# Each rank runs one member at a time. For a threaded model, raise --cpus-per-task.
# Submit it from the project's folder, or set ENSIFT_HOME to that. job.sh lists the other settings.
#SBATCH --job-name=ensift-calibrate
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%j.log

exec "${ENSIFT_HOME:-$SLURM_SUBMIT_DIR}/cluster/job.sh" "$1" calibrate "${@:2}"
