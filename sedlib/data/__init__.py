"""Audio, labels, scores and the stores that hold them."""
