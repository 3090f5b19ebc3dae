"""The KID that DCGAN recipes reach in the same training time: gan_quality.py DATA SIZE SECONDS [RECIPE...].

All training images of the `gan-losses` sweep count as one class. Each recipe gets as many steps as fit
into the seconds, on one core, and is measured against the validation images.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from insuray.evaluation import quality
from insuray.evaluation.features import EXTRACTORS
from insuray.sources.dcgan import Dcgan
from insuray.sources.source import Inputs
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.document import read_sweep
from insuray.study.plan import Study
from insuray.training.device import make_repeatable

PUBLISHED = read_sweep("faults", preset="paper").tree["sources"]["gan"] | {
    "background": True,
    "checkpoints": 4,
}
RECIPES = {
    # The paper gives no batch size.
    "published-64": PUBLISHED,
    "published-8": PUBLISHED | {"batch_size": 8},
    "default": {},
    "no-features": {"features": False},
    "no-warmup": {"warmup": 0},
    "no-augment": {"augment": False},
    "no-average": {"average": 0},
    "no-smooth": {"smooth": False},
    "spectral": {"spectral": True},
    "r1": {"r1": 0.01},
}
SEEDS = 0, 1


def described(images):
    dinov2 = EXTRACTORS["dinov2"]
    found = dinov2.describe(images.pixels, dinov2.weights(None).fetch(), lambda share: None)
    return quality.Described(images, {"dinov2": found})


def scores(made, real, held_out):
    found = quality.measure(made, held_out) | quality.relate(made, real)
    return [float(found[key]) for key in ("kid", "coverage", "neighbour_distance")]


def train(settings, seconds, seed, real, held_out):
    def fit(steps):
        gan, marks = Dcgan(**settings | {"steps": steps}), [time.process_time()]
        inputs = Inputs(real.images, real.images[:0], ("all",), seed)
        fitted = gan.fit(inputs, lambda share: marks.append(time.process_time()), weights)
        return gan, fitted, np.diff(marks[1:])

    weights = (source := Dcgan(**settings).files()) and source.fetch()
    trial = np.sort(fit(12)[2])[:-4]  # Less the four checkpoints.
    gan, fitted, times = fit(max(1, round(seconds / trial.sum() * 12 * len(trial) / (len(trial) + 5))))
    made = gan.draw(fitted, held_out.images.labels, np.random.default_rng(seed))
    return gan.steps, times.sum(), *scores(described(made), real, held_out)


def main(data, size, seconds, *names):
    with tempfile.TemporaryDirectory() as out:
        store = Store(Folder.at(out))
        study = Study(read_sweep("gan-losses", data, assignments=[f"data.size={size}"]), store)
        study.plan(study.arms)
        images = study.planner.catalogue.load(store)[f"real@{size}"]
    images, rng = replace(images, labels=np.full(len(images), "all")), np.random.default_rng(0)
    real, held_out = (
        described(images[rng.permutation(study.dataset.rows(split))[:most]])
        for split, most in (("train", 300), ("val", 100))
    )
    print("recipe: steps, seconds, KID, coverage, distance to the nearest training image")
    kid, coverage, _ = scores(real.take(np.arange(len(held_out.images))), real, held_out)
    print(f"real images: {kid:.1f}, {coverage:.2f}, {scores(held_out, real, held_out)[2]:.1f}")
    with ProcessPoolExecutor(len(SEEDS), initializer=make_repeatable) as pool:
        for name in names or RECIPES:
            runs = [pool.submit(train, RECIPES[name], float(seconds), seed, real, held_out) for seed in SEEDS]
            found = np.array([run.result() for run in runs])
            line = "{:.0f}, {:.0f}, {:.1f}, {:.2f}, {:.1f}".format(*found.mean(axis=0))
            print(f"{name}: {line} (KID by seed: {found[:, 2].round(1)})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
