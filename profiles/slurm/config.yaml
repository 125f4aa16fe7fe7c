# sedlib run --workflow-profile slurm. docs/running.md gives the measurements behind these figures.
executor: slurm
config: ["compute={cluster: true}"]
jobs: 32
latency-wait: 60
rerun-incomplete: true
scheduler: greedy
quiet: [host, reason]

# A job that is pre-empted, cancelled or out of time runs again, and a training resumes.
# Where SLURM requeues it, that costs no retry. Bad input is never retried.
retries: 10
slurm-requeue: true
slurm-status-command: squeue

# Training jobs ask for their own memory and time, in rules/training.smk.
default-resources:
  mem_mb: 4000 * attempt
  runtime: 30 * attempt
  # slurm_account: my_account
  # slurm_partition: my_partition
set-resources:
  resample: {runtime: 120 * attempt}
  score: {mem_mb: 8000 * attempt}
  pseudo_label: {mem_mb: 8000 * attempt, runtime: 60 * attempt}
