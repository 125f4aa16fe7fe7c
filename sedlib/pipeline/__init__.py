"""What the Snakemake workflow knows and does, without Snakemake: the plan, its files and its jobs."""
