# Every stage in miniature.
audio: {clip_seconds: 4}
features: {hop_seconds: 0.04, bands: 32}
fbcrnn:
  members: [2, 2, 2, 2]
  <<: &short
    steps: 300
    learning_rate: 0.005
    warmup_share: 0.05
    drop_share: 0.75
    validations: 4
    repeats: {weak: 4}
  network: &tiny {conv2d: [8, 16, 32], pool: [2, 2, 2], conv1d: [48], gru: 32, gru_layers: 1, classifier: 32}
tcsed:
  <<: *short
  network: {<<: *tiny, transformer_blocks: 1, heads: 2, head_size: 16}
pseudo_labels: &grid
  context_seconds: [0.12, 0.28]
  median_seconds: [0.12, 0.28, 0.44]
  long_median_seconds: [1]
tuning: *grid
