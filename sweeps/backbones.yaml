# Wang Jinna et al.: ResNet50, Inception v3 and DenseNet121 all gain most from adding 40% to 50%.
# They start from ImageNet weights; add --set classifier.pretrained=false to train them from scratch.
#     insuray run backbones --data FOLDER
# It takes 12 minutes on two cores, for 1,000 training images.
name: backbones
data: {size: 80}
seeds: 2
classifier: {model: [resnet50, inception_v3, densenet121], pretrained: true, steps: 30, batch_size: 16}
mix: {mode: expand, real: 25%, ratio: [0.1, 0.3, 0.4, 0.5, 0.7]}
sources:
  hue: {kind: cyclegan, steps: 200}
quality: false

claims:
  - {says: Accuracy dips at first, arms: {ratio: {high: 0.1}}, expect: below}
  - {says: Accuracy peaks at 40% to 50%, arms: {ratio: [0.4, 0.5]}, than: {ratio: [0.1, 0.2, 0.3, 0.6, 0.7]}}
  - says: ResNet50 and DenseNet121 gain from 30% to 60%
    arms: {classifier.model: [resnet50, densenet121], ratio: {low: 0.3, high: 0.6}}
  - {says: Inception v3 gains past 45%, arms: {classifier.model: inception_v3, ratio: {low: 0.45}}}
  - {says: F-measure gains from 40% to 70%, metric: f_measure, arms: {ratio: {low: 0.4, high: 0.7}}}

presets:
  paper:
    protocol: paper
    data: {size: 256}
    seeds: 5
    classifier: {pretrained: false, batch_size: 32, steps: 1000, schedule: constant, average_last: 200}
    mix: {real: 1000, ratio: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]}
    sources:
      hue: {steps: 15000, batch_size: 1, lr: 2e-4, network: published, width: 32, blocks: 9, histogram: hue,
            cycle_weight: 10, identity_weight: 0, holdout: 10%, checkpoint: last}
  smoke:
    seeds: 1
    classifier: {model: resnet18, pretrained: false, steps: 2, batch_size: 4}
    data: {size: 32}
    sources: {hue: {steps: 4}}
