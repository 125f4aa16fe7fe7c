"""What is trained and on what, as functions from the settings to stages and systems."""
