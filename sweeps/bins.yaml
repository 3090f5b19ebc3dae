# Wang Jinna et al.: more histogram bins sort images into domains with fewer errors, and take longer.
# The domains in cplid-domains.csv are model-labelled. For other data, set domain_labels to a table of your own.
#     insuray run bins --data FOLDER
# It takes 8 minutes on two cores, for 1,000 training images.
name: bins
data: {size: 64}
seeds: 3
classifier: {model: conv4, steps: 150}
mix: {mode: expand, real: 50%, ratio: [0.2, 0.4, 0.6, 0.8, 1.0]}
sources:
  hue: {kind: cyclegan, steps: 200, bins: [3, 5, 10, 40]}
domain_labels: cplid-domains.csv
quality: false

claims:
  - says: More bins give fewer errors
    metric: domain_error
    arms: {sources.hue.bins: {low: 10}}
    expect: below
    than: {sources.hue.bins: {high: 9}}
  - says: More bins take longer
    metric: sorting_seconds
    arms: {sources.hue.bins: {low: 10}}
    than: {sources.hue.bins: {high: 9}}

presets:
  paper:
    protocol: paper
    data: {size: 256}
    classifier: {steps: 1000, schedule: constant, average_last: 200}
    mix: {real: 1000, ratio: 0.4}
    sources:
      hue: {steps: 15000, batch_size: 1, lr: 2e-4, network: published, width: 32, blocks: 9, histogram: hue,
            cycle_weight: 10, identity_weight: 0, holdout: 10%, checkpoint: last}
  smoke:
    data: {size: 32}
    seeds: 1
    classifier: {steps: 4}
    sources: {hue: {steps: 4, bins: [3, 10]}}
