# Wang Jinna et al.: adding CycleGAN images helps from 20% to 50% of the real ones, and less beyond.
#     insuray run expansion --data FOLDER
# It takes 14 minutes on two cores, for 1,000 training images.
name: expansion
data: {size: 64}
seeds: 5
classifier: {model: conv4, steps: 300}
mix:
  mode: expand
  real: [50%, all]
  ratio: [0.1, 0.2, 0.3, 0.4, 0.5, 1.0]
sources:
  hue: {kind: cyclegan}

claims:
  - {says: Accuracy dips at first, arms: {ratio: {high: 0.1}}, expect: below}
  - {says: Accuracy gains from 20% to 50%, arms: {ratio: {low: 0.2, high: 0.5}}}
  - says: Accuracy peaks at 30% to 40%, then falls
    arms: {ratio: {low: 0.3, high: 0.4}}
    than: {ratio: {low: 0.6}}
  - says: F-measure peaks at 30% to 50%
    metric: f_measure
    arms: {ratio: {low: 0.3, high: 0.5}}
    than: {ratio: [0.1, 0.2, 0.6, 0.7, 0.8, 0.9, 1.0]}
  - says: The accuracy peak with fewer real images tops that with most
    arms: {mix.real: [50%, 1000, 1250], ratio: {low: 0.3, high: 0.4}}
    than: {mix.real: [all, 1500], ratio: {low: 0.3, high: 0.4}}
  - says: The gain in F-measure grows with the real images
    metric: f_measure
    arms: {mix.real: [all, 1500], ratio: {low: 0.3, high: 0.5}}
    than: {mix.real: [50%, 1000], ratio: {low: 0.3, high: 0.5}}
    gains: true

presets:
  paper:
    protocol: paper
    data: {size: 256}
    classifier: {steps: 1000, schedule: constant, average_last: 200}
    mix: {real: [1000, 1250, 1500], ratio: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]}
    sources:
      hue: {steps: 15000, batch_size: 1, lr: 2e-4, network: published, width: 32, blocks: 9, histogram: hue,
            cycle_weight: 10, identity_weight: 0, holdout: 10%, checkpoint: last}
  smoke:
    data: {size: 32}
    seeds: 2
    classifier: {steps: 4}
    mix: {real: 50%}
    sources: {hue: {steps: 4}}
    quality: false
