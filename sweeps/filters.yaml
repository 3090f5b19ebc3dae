# Wang Jinna et al. leave open how to filter out bad generated images. Does any of three filters help?
#     insuray run filters --data FOLDER
# It takes 12 minutes on two cores, for 1,000 training images.
name: filters
data: {size: 64}
seeds: 3
classifier: {model: conv4, steps: 200}
mix: {mode: expand, real: 25%, ratio: [0.1, 0.2, 0.3, 0.4, 0.5]}
sources:
  hue: {kind: cyclegan, filter: [none, confidence, realism, copy], keep: 50%}

claims:
  - {says: The confidence filter helps, arms: {sources.hue.filter: confidence}, than: unfiltered}
  - {says: The realism filter helps, arms: {sources.hue.filter: realism}, than: unfiltered}
  - {says: Dropping the closest copies helps, arms: {sources.hue.filter: copy}, than: unfiltered}

presets:
  paper:
    protocol: paper
    data: {size: 256}
    classifier: {steps: 1000, schedule: constant, average_last: 200}
    mix: {real: 1000}
    sources:
      hue: {steps: 15000, batch_size: 1, lr: 2e-4, network: published, width: 32, blocks: 9, histogram: hue,
            cycle_weight: 10, identity_weight: 0, holdout: 10%, checkpoint: last}
  smoke:
    data: {size: 32}
    seeds: 1
    classifier: {steps: 4}
    sources: {hue: {steps: 4, filter: [none, confidence, copy]}}
    quality: false
