# The examples in the docs of 99af728, then the values that their text names, then every key with its default.
data:
  root: /data/marsh
  sets:
    spring: {audio: 2024/spring, labels: tables/spring}
    archive: {audio: archive, class_folders: archive, kind: weak}
    wind: {audio: wind, background: true}
    summer: {audio: 2024/summer, kind: unlabelled}
    validation: {audio: 2025, labels: tables/2025.tsv, role: validation}
---
preset: laptop
data: {root: /path/to/esc10-sed}
---
preset: laptop
data: {root: /path/to/recordings}
best: {steps: 500}
tuning: {median_seconds: [0.1, 0.5]}
---
encoder:
  feeds: [tcsed, baseline]  # also best, xie_system1 and xie_system3
  name: openai/whisper-tiny # or a folder; by default MIT/ast-finetuned-audioset-10-10-0.4593
  layers: 2                 # keep the first two; by default all
  hop_seconds: 0.08         # the time that one embedding covers
---
preset: laptop
data: {root: /path/to/esc10-sed}
xie_system3: {steps: 2000}
tuning: {csebb: false, guard: false, median_seconds: [0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02]}
encoder: {name: openai/whisper-tiny, feeds: [xie_system3]} # for the last two rows
---
tuning:
  median_seconds: [0.1, 0.5]
---
best: {steps: 500, rounds: 0}
---
audio: {sample_rate: 32000}
compact: {steps: 500}
best: {augmentation: {splicing: 0}, optimiser: adam}
cnn14: {weights: random}
compute: {cluster: true, gpus: 0, pack: 2}
demo: {seconds: 4, clips: {weak: 100}, event_seconds: [0.45, 2], most_events: 3}
encoder: {feeds: [best, xie_system1]}
fbcrnn: {members: [1]}
features: {centred: true, taper: hann, filters: slaney, scaling: range}
xie_system1: {strong_labels: all, selects_on: real, ramp: linear, leave_out: [weak]}
---
preset: laptop
data:
  root: recordings
  skip_missing: true
  label_options: {label_column: Species, point_seconds: 0.1, audioset_names: names.tsv, tier: calls, sample_rate: 8000}
  sets:
    mixed: {audio: a, labels: [a.tsv, b], origin: synthetic, background: [a/noise], exclude: [a/old]}
    rest: {audio: b, kind: unlabelled, truth: b.tsv}
    test: {audio: c, labels: c.tsv, role: eval}
---
preset: demo
seed: 0
data:
  root: null
  sets: {}
  skip_missing: false
  validation_share: 0.2
  label_options: {label_column: null, point_seconds: null, audioset_names: null, tier: null, sample_rate: null}
demo:
  seconds: 4.0
  event_seconds: [0.45, 2.0]
  most_events: 3
  clips: {synthetic: 100, weak: 40, unlabelled: 300, validation: 120, eval: 120}
  extra_clips: {strong: 100, synthetic_validation: 60}
audio: {sample_rate: 16000, channel: null, clip_seconds: 10.0, overlap: 0.5}
features: {window_seconds: 0.06, hop_seconds: 0.02, bands: 128, low_hz: 50.0, high_hz: null, taper: blackman, centred: false, filters: unit_sum, magnitude: false, floor_db: null, recorded_level: false, scaling: standard}
best:
  steps: 40000
  batch_size: 32
  learning_rate: 0.004
  warmup_share: 0.05
  validations: 4
  epochs: 200.0
  fewest_steps: 3000
  optimiser: muon
  weight_decay: 0.05
  augmentation: {gain: 3.0, superposition: 0.6666666666666666, warp_limit: 1.16, masks: 1, time_mask_seconds: 0.0, time_mask_share: 0.2, frequency_mask_share: 0.15625, noise: 0.2, stretch: 1.5, splicing: 0.5, equaliser_db: 9.0, reverb_seconds: 0.6}
  repeats: {weak: 3.0, unlabelled: 1.0, synthetic: 1.0, strong: 3.0}
  quotas: {}
  edge_weight: 15.0
  network:
    patch: [2, 2]
    contrast: true
    conv2d: [32, 64, 64, 128, 128, 256, 256]
    projection: 384
    gru: 256
    gru_layers: 1
    dropout: 0.2
  members: 4
  rounds: 3
compact:
  steps: 40000
  batch_size: 32
  learning_rate: 0.008
  warmup_share: 0.05
  validations: 4
  epochs: 200.0
  fewest_steps: 3000
  optimiser: muon
  weight_decay: 0.05
  augmentation: {gain: 3.0, superposition: 0.6666666666666666, warp_limit: 1.16, masks: 1, time_mask_seconds: 0.0, time_mask_share: 0.2, frequency_mask_share: 0.15625, noise: 0.2, stretch: 1.5, splicing: 0.5, equaliser_db: 9.0, reverb_seconds: 0.6}
  repeats: {weak: 3.0, unlabelled: 1.0, synthetic: 1.0, strong: 3.0}
  quotas: {}
  edge_weight: 15.0
  network:
    patch: [2, 2]
    contrast: true
    conv2d: [32, 48, 64, 96]
    projection: 160
    gru: 128
    gru_layers: 1
    dropout: 0.1
fbcrnn:
  steps: 40000
  batch_size: 16
  learning_rate: 0.0005
  warmup_share: 0.025
  validations: 40
  drop_share: 0.5
  drop_factor: 0.2
  augmentation: {gain: 3.0, superposition: 0.6666666666666666, warp_limit: 1.3, masks: 1, time_mask_seconds: 1.4, time_mask_share: 0.2, frequency_mask_share: 0.15625, noise: 0.2, longest_mixture: 1.5, warp_sigma: 0.08}
  repeats: {weak: 20.0, unlabelled: 2.0, synthetic: 1.0, strong: 10.0}
  quotas: {weak: 6, synthetic: 2}
  members: [8, 4, 4, 4]
  network:
    conv2d: [16, 16, 32, 32, 64, 64, 128, 128, 256]
    pool: [1, 2, 1, 2, 1, 2, 1, 2, 1]
    conv1d: [256, 256, 256]
    gru: 256
    gru_layers: 2
    classifier: 256
tcsed:
  steps: 40000
  batch_size: 16
  learning_rate: 0.0005
  warmup_share: 0.025
  validations: 40
  drop_share: 0.5
  drop_factor: 0.2
  augmentation: {gain: 3.0, superposition: 0.6666666666666666, warp_limit: 1.3, masks: 1, time_mask_seconds: 1.4, time_mask_share: 0.2, frequency_mask_share: 0.15625, noise: 0.2, longest_mixture: 1.5, warp_sigma: 0.08}
  repeats: {weak: 20.0, unlabelled: 2.0, synthetic: 1.0, strong: 10.0}
  quotas: {weak: 6, synthetic: 2}
  architectures: [cnn, crnn, ctnn]
  relabellings: 1
  network:
    conv2d: [16, 16, 32, 32, 64, 64, 128, 128, 256]
    pool: [1, 2, 1, 2, 1, 2, 1, 2, 1]
    conv1d: [256, 256, 256]
    gru: 256
    gru_layers: 2
    classifier: 256
    transformer_blocks: 3
    heads: 10
    head_size: 32
    dropout: 0.1
baseline:
  steps: 23600
  batch_size: 48
  learning_rate: 0.001
  warmup_share: 0.25
  validations: 40
  drop_share: 0.5
  drop_factor: 1.0
  augmentation: {gain: 1.0, superposition: 0.0, warp_limit: 1.3, masks: 0, time_mask_seconds: 1.4, time_mask_share: 0.2, frequency_mask_share: 0.15625, noise: 0.0, longest_mixture: 1.0, warp_sigma: 0.0}
  ramp: exponential
  composition: {strong: 1.0, weak: 1.0, unlabelled: 2.0}
  mixup: 0.5
  mixup_alpha: 0.2
  members: 1
  features: {window_seconds: 0.128, hop_seconds: 0.016, bands: 128, low_hz: 0.0, high_hz: null, taper: hamming, centred: true, filters: htk, magnitude: true, floor_db: -50.0, recorded_level: true, scaling: range}
  strong_labels: synthetic
  selects_on: synthetic
  leave_out: []
  consistency: 2.0
  teacher_decay: 0.999
  published_median_seconds: 0.448
  network:
    conv2d: [16, 32, 64, 128, 128, 128, 128]
    time_poolings: 2
    gru: 128
    gru_layers: 2
    dropout: 0.5
xie_system1:
  steps: 23600
  batch_size: 48
  learning_rate: 0.0008
  warmup_share: 0.125
  validations: 40
  drop_share: 0.5
  drop_factor: 1.0
  augmentation: {gain: 1.0, superposition: 0.0, warp_limit: 1.3, masks: 2, time_mask_seconds: 0.63, time_mask_share: 0.2, frequency_mask_share: 0.109375, noise: 0.0, longest_mixture: 1.0, warp_sigma: 0.0}
  ramp: exponential
  composition: {strong: 1.0, weak: 1.0, unlabelled: 2.0}
  mixup: 0.5
  mixup_alpha: 0.2
  members: 9
  features: {window_seconds: 0.032, hop_seconds: 0.01, bands: 64, low_hz: 50.0, high_hz: null, taper: hann, centred: true, filters: slaney, magnitude: false, floor_db: -100.0, recorded_level: true, scaling: decibels}
  strong_labels: real
  selects_on: synthetic
  leave_out: []
  consistency: 2.0
  teacher_decay: 0.999
  published_median_seconds: 0.56
  network:
    blocks: [64, 128, 256]
    dropout: 0.2
    residual: [128, 128, 128]
    gru: 128
    gru_layers: 2
xie_system2:
  steps: 15775
  batch_size: 32
  learning_rate: 0.0001
  warmup_share: 0.0
  validations: 40
  drop_share: 0.5
  drop_factor: 1.0
  augmentation: {gain: 1.0, superposition: 0.0, warp_limit: 1.3, masks: 2, time_mask_seconds: 0.63, time_mask_share: 0.2, frequency_mask_share: 0.109375, noise: 0.0, longest_mixture: 1.0, warp_sigma: 0.0}
  ramp: linear
  composition: {strong: 2.0, weak: 1.0}
  mixup: 0.5
  mixup_alpha: 0.2
  members: 2
  features: {window_seconds: 0.032, hop_seconds: 0.01, bands: 64, low_hz: 50.0, high_hz: null, taper: hann, centred: true, filters: slaney, magnitude: false, floor_db: -100.0, recorded_level: true, scaling: decibels}
  strong_labels: real
  selects_on: synthetic
  leave_out: []
  network:
    blocks: [64, 128, 256, 512, 1024, 2048]
    dropout: 0.2
xie_system3:
  steps: 23600
  batch_size: 48
  learning_rate: 0.001
  warmup_share: 0.125
  validations: 40
  drop_share: 0.5
  drop_factor: 1.0
  augmentation: {gain: 1.0, superposition: 0.0, warp_limit: 1.3, masks: 2, time_mask_seconds: 0.63, time_mask_share: 0.2, frequency_mask_share: 0.109375, noise: 0.0, longest_mixture: 1.0, warp_sigma: 0.0}
  ramp: exponential
  composition: {strong: 1.0, weak: 1.0, unlabelled: 2.0}
  mixup: 0.5
  mixup_alpha: 0.2
  members: 1
  features: {window_seconds: 0.032, hop_seconds: 0.01, bands: 64, low_hz: 50.0, high_hz: null, taper: hann, centred: true, filters: slaney, magnitude: false, floor_db: -100.0, recorded_level: true, scaling: decibels}
  strong_labels: synthetic
  selects_on: synthetic
  leave_out: []
  consistency: 2.0
  teacher_decay: 0.999
  published_median_seconds: 0.56
  network:
    blocks: [64, 128, 256]
    dropout: 0.2
    residual: [128, 128, 128]
    gru: 128
    gru_layers: 2
cnn14: {weights: official, url: 'https://zenodo.org/record/3987831/files/Cnn14_16k_mAP%3D0.438.pth'}
encoder:
  feeds: []
  name: MIT/ast-finetuned-audioset-10-10-0.4593
  layers: null
  hop_seconds: 0.08
pseudo_labels:
  context_seconds: [0.22, 0.42, 0.62, 0.82, 1.02]
  median_seconds: [0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02]
  long_median_seconds: [3.02, 4.02, 5.02, 6.02]
  csebb: false
  csebb_seconds: [0.32, 0.48, 0.64]
  csebb_differences: [0.15, 0.2, 0.3]
  csebb_ratios: [1.5, 2.0, 3.0]
  csebb_reach_seconds: 10.0
  guard: false
  boundary_filter_seconds: [0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.6, 2.0]
  boundary_precision: 0.75
  boundary_collar_seconds: 0.5
tuning:
  context_seconds: [0.22, 0.42, 0.62, 0.82, 1.02]
  median_seconds: [0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02]
  long_median_seconds: [3.02, 4.02, 5.02, 6.02]
  csebb: true
  csebb_seconds: [0.32, 0.48, 0.64]
  csebb_differences: [0.15, 0.2, 0.3]
  csebb_ratios: [1.5, 2.0, 3.0]
  csebb_reach_seconds: 10.0
  guard: true
compute: {cluster: false, gpus: null, pack: null}
