# The papers' values. Most are the settings' own defaults; these name DESED's sets, or undo later gains.
fbcrnn: &first_paper
  repeats: {synthetic20: 2, strong_label_real: 0}
  quotas: {synthetic20: 1}
tcsed: *first_paper
baseline: &second_paper
  leave_out: [synthetic20]
xie_system3: *second_paper
tuning: {csebb: false, guard: false}
