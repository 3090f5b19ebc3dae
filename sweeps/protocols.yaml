# Wang Jinna et al. train their generator on images that the classifier it is compared with never saw.
# This runs their protocol beside the default one, to show what that is worth.
#     insuray run protocols --data FOLDER
# It takes 8 minutes on two cores, for 1,000 training images.
name: protocols
protocol: [default, paper]
data: {size: 64}
seeds: 3
classifier: {model: conv4, steps: 300}
mix: {mode: expand, real: 25%, ratio: [0.2, 0.4, 0.6, 0.8, 1.0]}
sources:
  hue: {kind: cyclegan}
quality: false

claims:
  - {says: Adding generated images raises accuracy}

presets:
  paper:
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
    sources: {hue: {steps: 4}}
