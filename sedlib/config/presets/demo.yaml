# Every stage in miniature.
audio: {clip_seconds: 4}
features: {hop_seconds: 0.04, bands: 32, level: noise_floor}
fbcrnn:
  members: [2, 2, 2, 2]
  <<: &short
    steps: 300
    learning_rate: 0.005
    warmup_share: 0.05
    drop_share: 0.75
    validations: 4
    repeats: {weak: 4}
    augmentation: {level_jumps: 0.3, clicks: 0.2}
  network: &tiny {conv2d: [8, 16, 32], pool: [2, 2, 2], conv1d: [48], gru: 32, gru_layers: 1, classifier: 32}
tcsed:
  <<: *short
  network: {<<: *tiny, transformer_blocks: 1, heads: 2, head_size: 16}
pseudo_labels: &grid
  context_seconds: [0.12, 0.28]
  median_seconds: [0.12, 0.28, 0.44]
  long_median_seconds: [1]
tuning: *grid
cnn14: {weights: random}
baseline:
  <<: &teacher
    steps: 400
    batch_size: 16
    learning_rate: 0.01
    warmup_share: 0.1
    validations: 4
    teacher_decay: 0.95
  features: {window_seconds: 0.064, hop_seconds: 0.04, bands: 32}
  network: {conv2d: [8, 16, 32], time_poolings: 1, gru: 32, gru_layers: 1, dropout: 0.1}
xie_system3: &attentive
  <<: *teacher
  features: &coarse {window_seconds: 0.064, hop_seconds: 0.04, bands: 32}
  augmentation: &masks {time_mask_seconds: 0.2}
  network: {blocks: [8], residual: [16, 16], gru: 32, gru_layers: 1, dropout: 0.1}
xie_system1: {<<: *attentive, members: 2, steps: 200}
xie_system2:
  steps: 200
  batch_size: 16
  learning_rate: 0.005
  validations: 4
  features: *coarse
  augmentation: *masks
  network: {blocks: [8, 16, 32], dropout: 0.05}
best:
  members: 2
  rounds: 1
  <<: &recipe
    steps: 900
    batch_size: 8
    learning_rate: 0.008
    augmentation: {level_jumps: 0.6, clicks: 0.2, equaliser_db: 12}
    network: {patch: [1, 1], conv2d: [8, 16, 32], projection: 48, gru: 32, dropout: 0.1}
compact: *recipe
