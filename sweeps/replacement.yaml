# Wang Jinna et al.: filling up with CycleGAN images makes up for part of the real images that are dropped.
# The arm that drops them and adds nothing is the control.
#     insuray run replacement --data FOLDER
# It takes 8 minutes on two cores, for 1,000 training images.
name: replacement
data: {size: 64}
seeds: 3
classifier: {model: conv4, steps: 300}
mix: {mode: replace, real: all, ratio: [0.1, 0.2, 0.3, 0.4, 0.5]}
sources:
  hue: {kind: cyclegan, steps: 200}
quality: false

claims:
  - {says: Filling up does not lower accuracy, expect: not_below}
  - says: Filling up helps most near 60% real
    arms: {ratio: 0.4}
    than: {ratio: [0.1, 0.2, 0.3, 0.5]}
    gains: true
  - {says: Filling up raises F-measure down to 55% real, metric: f_measure, arms: {ratio: {high: 0.45}}}
  - {says: Filling up does not match all real images, expect: below, than: all_real}

presets:
  paper:
    protocol: paper
    data: {size: 256}
    classifier: {steps: 1000, schedule: constant, average_last: 200}
    mix: {real: 2000}
    sources:
      hue: {steps: 15000, batch_size: 1, lr: 2e-4, network: published, width: 32, blocks: 9, histogram: hue,
            cycle_weight: 10, identity_weight: 0, holdout: 10%, checkpoint: last}
  smoke:
    data: {size: 32}
    seeds: 1
    classifier: {steps: 4}
    sources: {hue: {steps: 4}}
