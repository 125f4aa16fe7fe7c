"""Running under Snakemake, without importing it: calls, code hashes, caches, devices and recovery."""
