"""What the commands write of detections: tables, plots, snippets, and the journal of a batch."""
