"""Fetching pretrained networks, and turning them into files of our own."""
