# Which source, ratio and learning rate are best together, and do they then beat the controls?
# Optuna chooses on validation, ASHA stops weak candidates, and the winner is trained again on fresh seeds.
#     insuray run search --data FOLDER
# It takes 6 minutes on two cores, for 1,000 training images.
name: search
data: {size: 64}
seeds: 5
search: {trials: 16, searcher: optuna, scheduler: asha}
classifier: {model: conv4, steps: 300, lr: {low: 1e-4, high: 1e-2, log: true}}
mix: {mode: expand, real: 25%, ratio: {low: 0.1, high: 2.0}}
sources:
  hue: {kind: cyclegan}
  plain: {kind: classical, transform: [geometric, hue]}
quality: false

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
    seeds: 2
    search: {trials: 3}
    classifier: {steps: 8}
    sources: {hue: {steps: 4}}
