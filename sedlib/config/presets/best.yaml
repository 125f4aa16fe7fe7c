# Real recordings with a GPU. The sizes of `best` and `compact` are the settings' own defaults.
features: {level: noise_floor}
best: &recipe
  augmentation: &disturbed {level_jumps: 0.1, clicks: 0.05}
compact: *recipe
tuning:
  median_seconds: [0, 0.1, 0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02]
fbcrnn: &first_paper
  repeats: {synthetic20: 2}
  quotas: {synthetic20: 1}
  augmentation: *disturbed
tcsed: *first_paper
