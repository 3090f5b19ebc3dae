# Zhai et al.: on insulators, towers and dampers, conv2 is as accurate as VGG19 in half of its training time.
# dvdi-boxes.csv has model-labelled boxes on the DVDI photos. Other data is read with its own labels.
#     insuray run networks --data FOLDER
# It takes 23 minutes on two cores, nearly all for VGG19.
name: networks
data: {size: 32, boxes: dvdi-boxes.csv, test: 40%}
seeds: 3
classifier: {model: [conv2_before, conv2, lenet, vgg19], steps: 150, batch_size: 18}
mix: {mode: expand, real: all, ratio: [0.25, 0.5, 1, 2, 4]}
sources:
  render: {kind: render}
quality: false

claims:
  - says: conv2 is best on insulators
    metric: f_measure
    label: insulator
    arms: &after {classifier.model: conv2}
    than: {classifier.model: [conv2_before, lenet, vgg19]}
  - says: VGG19 is best on towers
    metric: f_measure
    label: tower
    arms: &vgg {classifier.model: vgg19}
    than: &shallow {classifier.model: [conv2_before, conv2, lenet]}
  - {says: VGG19 is best on dampers, metric: f_measure, label: damper, arms: *vgg, than: *shallow}
  - {says: conv2 is as accurate as VGG19, metric: balanced_accuracy, arms: *after, expect: not_below, than: *vgg}
  - {says: conv2 takes at most 51.4% of VGG19's time, metric: seconds, arms: *after, expect: below, than: *vgg, times: 0.514}

presets:
  paper:
    protocol: paper
    data: {size: 200}
    classifier: {steps: 7500, batch_size: 32}
    mix: {ratio: 0.5}
  smoke:
    seeds: 1
    classifier: {model: [conv2_before, conv2, lenet], steps: 4}
