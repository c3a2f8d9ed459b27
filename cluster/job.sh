#!/bin/bash
# The body of every job script: job.sh RESULT.h5 COMMAND ARGUMENT...
# Runs `ensift COMMAND ARGUMENT... --resume -o RESULT.h5` on the job's ranks. On SIGUSR1, Slurm's warning of
# the time limit, the run writes a checkpoint and the job puts itself back in the queue.
#   ENSIFT            the program (default: build/ensift beside this folder)
#   ENSIFT_LAUNCHER   srun (default) or mpirun
#   ENSIFT_REQUEUES   how often a job may requeue itself (default 100)
set -u
result=${1:?usage: job.sh RESULT.h5 COMMAND ARGUMENT...}
command=${2:?usage: job.sh RESULT.h5 COMMAND ARGUMENT...}
shift 2

case ${ENSIFT_LAUNCHER:-srun} in
  srun) launcher=(srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}") ;;
  mpirun) launcher=(mpirun -n "$SLURM_NTASKS") ;;
  *) echo "ENSIFT_LAUNCHER must be srun or mpirun, not '$ENSIFT_LAUNCHER'" >&2 && exit 2 ;;
esac

warned=false
trap 'warned=true' USR1
# Slurm sends SIGTERM to the ranks as well. Staying alive gives them the time to write a checkpoint.
trap : TERM

"${launcher[@]}" "${ENSIFT:-$(dirname "$0")/../build/ensift}" "$command" --resume -o "$result" "$@" &
run=$!
wait "$run"
while kill -0 "$run" 2>/dev/null; do
  # A signal that comes before the ranks have started is lost, so it is repeated.
  if $warned && ((SECONDS >= ${next_signal:-0})); then
    kill -USR1 "$run" 2>/dev/null
    next_signal=$((SECONDS + 10))
  fi
  sleep 0.2
done
wait "$run"
status=$?

# 75 means that a checkpoint was written. A launcher that was still starting dies of the signal instead.
((status == 75)) || { $warned && ((status > 128)); } || exit "$status"
# A job that was cancelled must stay so, and Slurm itself requeues one that it preempts.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
[[ $(squeue --noheader --format=%T --jobs="$job") == RUNNING ]] || exit "$status"
if ((${SLURM_RESTART_COUNT:-0} >= ${ENSIFT_REQUEUES:-100})); then
  echo "not requeued after ${SLURM_RESTART_COUNT:-0} restarts; submit the job again to go on" >&2
  exit "$status"
fi
echo "requeueing job $job" >&2
scontrol requeue "$job"
