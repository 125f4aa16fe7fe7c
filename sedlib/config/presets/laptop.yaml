# Real recordings without a GPU: small networks, within an hour on two cores.
features: {hop_seconds: 0.04, bands: 64, level: noise_floor}
best:
  members: 2
  rounds: 2
  <<: &recipe
    epochs: 16
    steps: 10000
    batch_size: 8
    learning_rate: 0.008
    augmentation: &disturbed {level_jumps: 0.1, clicks: 0.05}
    network: {patch: [1, 1], conv2d: [32, 48, 64, 96], projection: 160, gru: 96, dropout: 0.1}
compact: *recipe
fbcrnn:
  members: [2, 2, 2, 2]
  <<: &short
    steps: 2500
    learning_rate: 0.003
    warmup_share: 0.05
    drop_share: 0.75
    validations: 5
    repeats: {weak: 6, synthetic: 2, strong: 6}
    augmentation: {<<: *disturbed, longest_mixture: 1.2}
  network: &small {conv2d: [16, 32, 48, 64], pool: [2, 2, 2, 2], conv1d: [96], gru: 64, gru_layers: 1, classifier: 64}
tcsed:
  <<: *short
  steps: 1500
  network: {<<: *small, transformer_blocks: 1, heads: 2, head_size: 32}
pseudo_labels: &grid
  context_seconds: [0.2, 0.44, 0.84]
tuning:
  <<: *grid
  median_seconds: [0, 0.1, 0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02]
baseline:
  <<: &teacher
    steps: 3000
    batch_size: 16
    learning_rate: 0.003
    warmup_share: 0.1
    validations: 6
    teacher_decay: 0.99
  features: {window_seconds: 0.064, hop_seconds: 0.04, bands: 64}
  network: {conv2d: [16, 32, 64, 64], time_poolings: 1, gru: 64, gru_layers: 1, dropout: 0.2}
xie_system3:
  <<: *teacher
  features: {window_seconds: 0.064, hop_seconds: 0.04}
  network: {blocks: [16], residual: [32, 48, 64], gru: 64, gru_layers: 1, dropout: 0.1}
# Pretrained weights fix CNN14's size, so these two can only be trained for less long.
xie_system1: {<<: *teacher, members: 1, steps: 600, batch_size: 8}
xie_system2: {members: 1, steps: 300, batch_size: 8, validations: 2}
