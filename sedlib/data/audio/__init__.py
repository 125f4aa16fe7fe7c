"""Audio files as recorders write them. `reading` is the way in."""
