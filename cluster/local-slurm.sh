#!/bin/bash
# Runs a command with a real one-node Slurm of its own: local-slurm.sh [COMMAND...] (default: a shell).
# The daemons listen on loopback alone, keep their files in a temporary folder, and end with the command, as
# do its jobs. It needs Debian's slurmctld, slurmd, slurm-client and munge, and changes nothing on the system.
set -euo pipefail
PATH=$PATH:/usr/sbin
hash munged slurmctld slurmd sbatch

folder=$(mktemp -d /tmp/ensift-slurm.XXXXXX)
export SLURM_CONF=$folder/slurm.conf
daemons=()

# within SECONDS COMMAND...: repeats the command until it succeeds.
within() {
  local end=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < end)) || return 1
    sleep 0.1
  done
}
node_is_idle() { [[ $(timeout 5 sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
no_jobs() { [[ -z $(timeout 5 squeue --noheader 2>/dev/null) ]]; }
has_ended() { ! kill -0 "$1" 2>/dev/null; }

stop() {
  set +e
  timeout 5 scancel --partition=local 2>/dev/null
  within 15 no_jobs
  for daemon in "${daemons[@]}"; do
    kill "$daemon" 2>/dev/null
    within 5 has_ended "$daemon" || kill -KILL "$daemon"
  done
  rm -rf "$folder"
}
trap stop EXIT

# start NAME OPTION...: daemons are stopped in the reverse of this order.
start() {
  "$@" </dev/null >"$folder/$1.log" 2>&1 &
  daemons=("$!" "${daemons[@]}")
}
fail() {
  echo "local-slurm.sh: $1" >&2
  tail -n 20 "$folder"/*.log >&2
  exit 1
}

# Two free ports, below those that the kernel hands out.
port=$((20000 + RANDOM % 10000))
while grep -qiE ":($(printf '%04x|%04x' $port $((port + 1)))) " /proc/net/tcp*; do port=$((port + 2)); done

host=$(hostname -s)
mkdir "$folder/state" "$folder/spool"
# The node claims more than it may have, so that the job scripts run here with few changes.
cat >"$SLURM_CONF" <<END
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
TmpFS=$folder
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=10
ReturnToService=2
MailProg=/bin/true
NodeName=$host NodeAddr=127.0.0.1 CPUs=32 RealMemory=65536
PartitionName=local Nodes=$host Default=YES State=UP
END

(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
start munged --foreground --force --socket="$folder/munge.socket" --key-file="$folder/munge.key" \
  --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed"
within 20 test -S "$folder/munge.socket" || fail "munged did not start"
start slurmctld -D -c
start slurmd -D
within 60 node_is_idle || fail "the node did not come up"

(($# > 0)) || set -- "${SHELL:-bash}"
"$@"
