#!/usr/bin/env bash
# Runs a command beside a single-node SLURM on loopback, with two fake GPUs, and takes the cluster down again.
# Jobs in the partition `urgent` pre-empt the others: those in `main` end, and those in `requeue` wait again.
# Needs root and `apt-get install slurm-wlm munge`, on a machine that has no SLURM configuration of its own.
set -euo pipefail
link=/etc/slurm/slurm.conf # the executor's inner srun does not see SLURM_CONF
if [ -e $link ]; then
  echo "$link exists; this machine is already part of a cluster" >&2
  exit 2
fi
dir=$(mktemp -d)
chmod 755 "$dir"
trap 'scancel --me; kill $(cat "$dir"/*.pid); rm $link' EXIT
host=$(hostname -s)
mkdir "$dir/state" "$dir/spool"
mknod "$dir/gpu0" c 1 3
mknod "$dir/gpu1" c 1 5
echo "Name=gpu File=$dir/gpu[0-1]" >"$dir/gres.conf"
cat >"$dir/slurm.conf" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=main Nodes=ALL Default=YES
PartitionName=requeue Nodes=ALL PreemptMode=REQUEUE
PartitionName=urgent Nodes=ALL PreemptMode=OFF PriorityTier=2
MinJobAge=30
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
ProctrackType=proctrack/linuxproc
GresTypes=gpu
AuthInfo=socket=$dir/munge.socket,cred_expire=20
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/controller.pid
SlurmdPidFile=$dir/node.pid
END
echo "Include $dir/slurm.conf" >$link
export SLURM_CONF=$dir/slurm.conf
mungekey --create --keyfile "$dir/key"
munged --key-file="$dir/key" --socket="$dir/munge.socket" --pid-file="$dir/munge.pid" \
  --log-file="$dir/munge.log" --seed-file="$dir/seed"
slurmctld -L "$dir/controller.log"
slurmd -L "$dir/node.log"
"$@"
