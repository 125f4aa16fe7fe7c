# sedlib run --workflow-profile slurm. docs/running.md gives the measurements behind these figures.
executor: slurm
config: ["compute={cluster: true}"]
jobs: 32
latency-wait: 60
rerun-incomplete: true
scheduler: greedy
quiet: [host, reason]

# A job that is pre-empted, cancelled or out of time is submitted again, and a training resumes.
retries: 10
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
