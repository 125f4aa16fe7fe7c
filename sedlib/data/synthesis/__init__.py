"""Labelled clips that are mixed from isolated sounds."""
