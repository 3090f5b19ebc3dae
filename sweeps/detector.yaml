# Yang Yanli and Jiao: training Mask R-CNN on generated faults raises its mAP, most if they have no background.
# They tested on generated images, which `--set protocol=paper` repeats. As written, it tests on real ones.
#     insuray run detector --data FOLDER
# It takes 17 minutes on two cores, for 270 tiles.
name: detector
data: {size: 64, negative: intact, group: '^(\d{3})_|.+', groups: glass-groups.csv, folds: 3}
seeds: 3
classifier: {model: mask_rcnn, steps: 200, augment: standard}
mix: {ratio: 1}
sources:
  gan: {kind: dcgan, steps: 200, background: [true, false]}
  paste: {kind: paste}
quality: false
self_test: {images: 100, train: 50%, finetune: true}

claims:
  - {says: Generated images raise mAP on real ones, metric: box_map, arms: {source: gan}}
  - says: They raise it more without background
    metric: box_map
    arms: &bare {sources.gan.background: false}
    than: &whole {sources.gan.background: true}
  - {says: Pasted faults raise it, metric: box_map, arms: {source: paste}, protocol: default}
  - {says: Training on 50 generated images raises mAP on 50 others, metric: mask_map, test_set: generated_gain, than: 0, protocol: paper}
  - {says: It rises most without background, metric: mask_map, test_set: generated_gain, arms: *bare, than: *whole, protocol: paper}

presets:
  paper:
    protocol: paper
    data: {size: 128, folds: null}
    classifier: {backbone: resnet50, steps: 3000, lr: 1e-4}
    sources:
      gan: {steps: 10000, batch_size: 64, lr: 4e-4, updates: '5:1', width: 32, kernel: 5, decay: 0, checkpoints: 10, checkpoint: last,
            conditional: false, smooth: false, mirror: false, average: 0, warmup: 0, augment: false, features: false}
  smoke:
    data: {size: 32, folds: null}
    seeds: 1
    classifier: {steps: 4, backbone: small}
    sources: {gan: {steps: 4, features: false}}
