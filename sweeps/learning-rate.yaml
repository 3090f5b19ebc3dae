# Wang Jinna et al. find a gain from adding 20% to 50%. Does it hold at every learning rate?
#     insuray run learning-rate --data FOLDER
# It takes 10 minutes on two cores, for 1,000 training images.
name: learning-rate
data: {size: 64}
seeds: 3
classifier: {model: conv4, steps: 200, lr: [1e-4, 1e-3, 1e-2]}
mix: {mode: expand, real: 50%, ratio: [0.1, 0.2, 0.4, 0.5, 1.0]}
sources:
  hue: {kind: cyclegan}
quality: false

claims:
  - {says: Accuracy gains from 20% to 50%, arms: {ratio: {low: 0.2, high: 0.5}}}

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
    classifier: {steps: 4, lr: [1e-4, 1e-3]}
    sources: {hue: {steps: 4}}
