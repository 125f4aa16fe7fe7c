# The demo: generated sounds, through every stage in miniature. docs/settings.md lists all settings.
preset: demo # demo, laptop, best or paper

# Your own recordings and labels (docs/data.md):
# data: {root: /path/to/corpus}

# Any other key overrides the preset:
# best: {steps: 500}
# tuning: {median_seconds: [0.1, 0.5]}
