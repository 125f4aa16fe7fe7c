# Snakemake loads this by itself.
cores: all
rerun-incomplete: true
scheduler: greedy
quiet: [host, reason]
