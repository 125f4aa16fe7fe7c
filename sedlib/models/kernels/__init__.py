"""Faster ways to run the layers, on the same weights."""
