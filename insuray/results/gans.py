"""Tables on how the training of each GAN went."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from insuray.results.pools import Pool
from insuray.store.steps import Store, section

_POINTS = 100
"""The most rows for one game's losses. Each is the mean since the row before."""


def gan_tables(store: Store, pools: Sequence[Pool]) -> dict[str, pd.DataFrame]:
    games, losses, checkpoints = [], [], []
    fits = {fit.name: pool.name for pool in reversed(pools) if (fit := pool.draw.turns[0].sample.fit)}
    for step, pool in reversed(fits.items()):
        output = section(store.load(step, without=("weights/",)), "games")
        for game in dict.fromkeys(name.partition("/")[0] for name in output):
            own = section(output, game)
            games.append((pool, game, str(own["outcome"]), int(own["kept"])))
            for steps in np.array_split(np.arange(len(own["losses"])), min(_POINTS, len(own["losses"]))):
                losses.append((pool, game, int(steps[-1]) + 1, *own["losses"][steps].mean(axis=0).tolist()))
            checkpoints += [
                (pool, game, *row) for row in zip(own["step"], own["distance"], own["variety"], strict=True)
            ]
    return {
        "gans": pd.DataFrame(games, columns=["pool", "game", "outcome", "kept_step"]),
        "gan_losses": pd.DataFrame(losses, columns=["pool", "game", "step", "generator", "discriminator"]),
        "gan_checkpoints": pd.DataFrame(checkpoints, columns=["pool", "game", "step", "distance", "variety"]),
    }


def gan_notes(gans: pd.DataFrame) -> list[str]:
    happened = {
        "collapsed": "collapsed, giving images with little variety",
        "diverged": "diverged to NaN, and stopped",
    }
    return [
        f"{count} of {len(gans)} GANs {happened[str(outcome)]}. The table `gans` has the step "
        "that was kept; at 0 the generator is untrained. A lower lr for the source may help."
        for outcome, count in gans["outcome"].value_counts().items()
        if outcome in happened
    ]
