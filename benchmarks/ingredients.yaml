# What each ingredient of results/best adds on validation. In a project with `preset: laptop` and the data:
#   sedlib run results/comparison --configfile PATH/TO/benchmarks/ingredients.yaml
# The networks are small, and train for a short time.
best:
  members: 2
  steps: 2400
  validations: 1
  network: {conv2d: [16, 32, 48, 64], projection: 128, gru: 64}
seeds: 3
experiments:
  one network on true labels: {system: best0-0}
  without cSEBB: {system: best0-0, tuning: {csebb: false}}
  without edge weights: {system: best0-0, best: {edge_weight: 0}}
  AdamW in place of Muon: {system: best0-0, best: {optimiser: adam, learning_rate: 0.004}}
  without the contrast plane: {system: best0-0, best: {network: {contrast: false}}}
  without superposition: {system: best0-0, best: {augmentation: {superposition: 0}}}
  without time stretch: {system: best0-0, best: {augmentation: {stretch: 1}}}
  without the equaliser: {system: best0-0, best: {augmentation: {equaliser_db: 0}}}
  without reverb: {system: best0-0, best: {augmentation: {reverb_seconds: 0}}}
  twice the steps: {system: best0-0, best: {steps: 4800, fewest_steps: 4800}}
  # Splicing would begin with the first round, and hide what self-training adds.
  after round 1 of self-training: {system: best1-0, best: &unspliced {augmentation: {splicing: 0}}}
  after round 2 of self-training: {system: best2-0, best: *unspliced}
  both networks of round 2 together: {system: best2, best: *unspliced}
