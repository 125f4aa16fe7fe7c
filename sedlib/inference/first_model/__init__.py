"""A quick first model that works out what the labels leave unsaid, before any training."""
