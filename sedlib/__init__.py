"""Sound event detection from recordings with few labels."""
