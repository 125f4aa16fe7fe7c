# Real recordings with a GPU: the first paper's networks, trained on every labelled set.
fbcrnn: &first_paper
  repeats: {synthetic20: 2}
  quotas: {synthetic20: 1}
tcsed: *first_paper
