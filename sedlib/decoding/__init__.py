"""From scores to events: filters, their tuning, and pseudo labels."""
