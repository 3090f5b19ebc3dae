"""Times insuray's GANs beside their peers, on a GPU or else on one core. It needs no Ray.

usage: gan_speed.py PEERS [CLASS_FOLDERS SECONDS]
Without images, it times steps of the same networks. With them, each peer also trains for so many seconds, and
insuray's default recipe doubles its steps until its images are as good.
"""

import sys
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import peers
import torch
from torchmetrics.image.kid import poly_mmd

from insuray.data.folders import read_folders
from insuray.data.images import Images, decode_all
from insuray.data.listing import list_files
from insuray.evaluation.features import EXTRACTORS
from insuray.sources import domains
from insuray.sources.cyclegan import CycleGan
from insuray.sources.dcgan import Dcgan
from insuray.sources.source import Inputs
from insuray.training.device import Device, make_repeatable, to_pixels, to_signed
from insuray.training.resuming import NO_KEEPER

AS_CYCLEGAN = {
    **{"network": "published", "width": 64, "blocks": 9, "batch_size": 1, "lr": 2e-4, "pool": 50},
    **{"adversarial": "least_squares", "cycle_weight": 10, "identity_weight": 5},
}
AS_DCGAN = {
    **{"width": 64, "batch_size": 64, "lr": 2e-4, "smooth": False, "mirror": False, "warmup": 0},
    **{"average": 0, "augment": False, "features": False},
}
ROUNDS, JUDGED = 3, 100


def fitted(gan, pixels, advance=lambda share: None):
    real = Images(pixels, np.full(len(pixels), "a"), np.arange(len(pixels)).astype(str))
    weights = (files := gan.files()) and files.fetch()
    started = time.perf_counter()
    return gan.fit(Inputs(real, real[:0], ("a",), 0), advance, weights), time.perf_counter() - started


def own_steps(gan, pixels):
    fitted(gan, pixels, (clock := peers.Clock()).tick)
    return np.diff(clock)


def compare_steps(name, own, peer):
    """In turn, since a machine's speed drifts. insuray's runs are repeatable, which the peers' are not."""
    times = []
    for _ in range(ROUNDS):
        make_repeatable()
        mine = np.median(own())
        torch.use_deterministic_algorithms(False)
        times.append((mine, np.median(peer()[0])))
    (mine, theirs), ratios = 1000 * np.median(times, axis=0), [theirs / mine for mine, theirs in times]
    spread = f"{np.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"{name}: {mine:.1f} ms against {theirs:.1f} ms, {spread}", flush=True)


def steps(folder):
    on_gpu, rng = torch.cuda.is_available(), np.random.default_rng(0)
    count, seconds = (30, 1) if on_gpu else (peers.FEWEST_STEPS, 0)
    for size in (64, 256) if on_gpu else (64,):
        pixels = rng.integers(256, size=(4, size, size, 3), dtype=np.uint8)
        gan = CycleGan(kind="cyclegan", steps=count, checkpoints=1, **AS_CYCLEGAN)
        compare_steps(
            f"CycleGAN step, {size} px",
            lambda gan=gan, pixels=pixels: own_steps(gan, pixels),
            lambda pixels=pixels: peers.translator(folder, peers.CYCLEGAN, [pixels] * 2, seconds, 64),
        )
    pixels = rng.integers(256, size=(1920, 64, 64, 3), dtype=np.uint8)
    compare_steps(
        "DCGAN step, 64 px",
        lambda: own_steps(Dcgan(steps=count, checkpoints=1, **AS_DCGAN), pixels),
        lambda: peers.dcgan(folder, pixels, seconds, 64),
    )


@cache
def dinov2():
    return EXTRACTORS["dinov2"].weights(None).fetch()


def features(pixels):
    return torch.tensor(
        EXTRACTORS["dinov2"].describe(pixels, dinov2(), lambda share: None)["features"]
    ).double()


def kept_content(before, after):
    """The mean correlation of each image's edges with those of its translation."""
    edges = [
        [cv2.Laplacian(image.mean(axis=2), cv2.CV_64F).ravel() for image in own] for own in (before, after)
    ]
    return np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(*edges, strict=True)])


def race(name, seconds, goal, attempt, first_steps):
    """`attempt` gives its seconds and scores. Lower scores are better, and all must reach the goal."""
    for doubling in range(12):
        taken, scores = attempt(first_steps << doubling)
        print(f"  insuray, {first_steps << doubling} steps, {taken:.1f} s: {np.round(scores, 2)}", flush=True)
        if (reached := all(np.less_equal(scores, goal))) or taken > seconds / 2:
            break
    print(f"Time to equal {name}: {f'{seconds / taken:.1f}×' if reached else 'not reached'}", flush=True)


def translation_race(folder, train, held_out, seconds):
    """From the largest hue domain to the next."""
    describe, where = CycleGan(kind="cyclegan").describe, Device.find().where
    centres = {
        name: describe(train)[row] for name, row in domains.find_centres(train, describe(train)).items()
    }
    names, sizes = np.unique(domains.assign(describe(train), centres), return_counts=True)
    pair = names[np.argsort(-sizes)[:2]]
    sides, (given, wanted) = (
        [own[domains.assign(describe(own), centres) == name] for name in pair] for own in (train, held_out)
    )
    given, real = given[:JUDGED], features(wanted[:JUDGED])

    def scores(generator):
        with torch.no_grad():
            made = to_pixels(generator(to_signed(torch.tensor(given, device=where))))
        astray = np.mean(domains.assign(describe(made), centres) != pair[1])
        return [float(poly_mmd(real, features(made))), 1 - kept_content(given, made), astray]

    def attempt(count):
        gan, started = CycleGan(kind="cyclegan", steps=count), time.perf_counter()
        gan._train(game := gan._game(0), sides, 0, lambda share: None, NO_KEEPER)
        return time.perf_counter() - started, scores(game.generators[0])

    print(f"{' to '.join(pair)}: KID, content lost, share outside the domain")
    print(f"  untranslated: {np.round(scores(lambda images: images), 2)}")
    goals = []
    for peer in (peers.CYCLEGAN, peers.FASTCUT):
        times, generator = peers.translator(folder, peer, sides, seconds, 32)
        goals.append(scores(generator))
        print(f"  {peer[0]}, {len(times)} steps, {times.sum():.0f} s: {np.round(goals[-1], 2)}", flush=True)
    race("translations", seconds, min(goals), attempt, 25)


def noise_race(folder, train, held_out, seconds):
    real, rng = features(held_out[:: max(1, len(held_out) // JUDGED)]), np.random.default_rng(0)
    goals = []
    for batch_size in (64, 8):
        times, generator = peers.dcgan(folder, train, seconds, batch_size)
        with torch.no_grad():
            made = to_pixels(generator(torch.randn(JUDGED, 100, 1, 1, device=Device.find().where)))
        goals.append([float(poly_mmd(real, features(made)))])
        print(f"  DCGAN example, batch {batch_size}, {len(times)} steps: KID {goals[-1][0]:.1f}", flush=True)

    def attempt(count):
        output, taken = fitted(gan := Dcgan(steps=count), train)
        return taken, [float(poly_mmd(real, features(gan.draw(output, np.full(JUDGED, "a"), rng).pixels)))]

    race("KID from noise", seconds, min(goals), attempt, 25)


def main(folder, data=None, seconds=60):
    make_repeatable()
    steps(folder)
    if data:
        items = read_folders(Path(data), list_files(Path(data)))[0]
        train, held_out = (
            decode_all([own for own in items if own.split == name], 64) for name in ("train", "val")
        )
        translation_race(folder, train, held_out, float(seconds))
        noise_race(folder, train, held_out, float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
