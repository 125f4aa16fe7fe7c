"""A user's folder as sets of labelled recordings: discovery, checks and the validation split."""
