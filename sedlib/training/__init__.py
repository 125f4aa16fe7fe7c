"""One training loop for every system: a network, an objective and a pool of clips."""
