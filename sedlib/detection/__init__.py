"""What surrounds a detector: recordings in, events, tables, plots and snippets out."""
