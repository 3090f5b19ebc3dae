"""Tables on how the training of each GAN went."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insuray.report.tables import setting_words
from insuray.results.pools import Pool
from insuray.sources.source import by_game
from insuray.store.steps import Store
from insuray.study.plan import Study
from insuray.study.tuning import Result, Tuning

_POINTS = 100
"""The most rows for one game's losses. Each is the mean since the row before."""
_LEVEL = 0.15
"""How near a level loss stays: this share of it, or this much if it is below 1."""


def gan_tables(store: Store, pools: Sequence[Pool]) -> dict[str, pd.DataFrame]:
    games, losses, checkpoints = [], [], []
    for pool, step in ((pool.name, pool.fit.name) for pool in pools if pool.fit):
        output = store.load(step, without=("weights/",))
        for game, own in by_game(output).items():
            games.append((pool, game, str(own["outcome"]), int(own["kept"]), *balance(own["losses"])))
            for steps in np.array_split(np.arange(len(own["losses"])), min(_POINTS, len(own["losses"]))):
                losses.append((pool, game, int(steps[-1]) + 1, *own["losses"][steps].mean(axis=0).tolist()))
            checkpoints += [
                (pool, game, *row) for row in zip(own["step"], own["distance"], own["variety"], strict=True)
            ]
    return {
        "gans": pd.DataFrame(
            games, columns=["pool", "game", "outcome", "kept_step", "balance_step", "swing"]
        ),
        "gan_losses": pd.DataFrame(losses, columns=["pool", "game", "step", "generator", "discriminator"]),
        "gan_checkpoints": pd.DataFrame(checkpoints, columns=["pool", "game", "step", "distance", "variety"]),
    }


def balance(losses: NDArray[np.float32]) -> tuple[int, float]:
    """The step from which both losses stay level, and the sum of their standard deviations in the last half.

    A loss is level while its mean over a twentieth of the steps is near its mean over the last quarter.
    """
    table = pd.DataFrame(losses)
    level, smoothed = table.tail(-(-len(table) // 4)).mean(), table.rolling(-(-len(table) // 20), 1).mean()
    astray = np.flatnonzero(~((smoothed - level).abs() <= _LEVEL * level.abs().clip(lower=1)).all(axis=1))
    return int(astray[-1]) + 1 if len(astray) else 0, float(
        table.tail(-(-len(table) // 2)).std().sum(skipna=False)
    )


def tuning_table(tuning: Tuning, study: Study) -> pd.DataFrame:
    rows = {}
    axes = [key for key in study.axes if not key.startswith(("classifier.", "mix.ratio"))]
    for arm in (arm for arm in study.arms if tuning.contests[arm.name]):
        winner, own = (
            tuning.winner(arm),
            [setting_words(key, arm.value(key)) for key in axes if arm.value(key) is not None],
        )
        for entrant in tuning.contests[arm.name]:
            tried = ", ".join(map(setting_words, entrant.values, entrant.values.values(), strict=True))
            row = ", ".join([arm.source, *own]), tried, *entrant.result(study.store), entrant is winner
            rows[arm.source, entrant.fit.name] = row
    return pd.DataFrame(rows.values(), columns=["generator", "candidate", *Result._fields, "won"])


def gan_notes(gans: pd.DataFrame, pools: pd.DataFrame) -> list[str]:
    gans = gans[gans["pool"].isin(pools.drop_duplicates("fit")["pool"])]  # Filters share a generator.
    happened = {
        "collapsed": "collapsed, giving images with little variety",
        "diverged": "diverged to NaN, and stopped",
    }
    return [
        f"{count} of {len(gans)} GANs {happened[str(outcome)]}. The table `gans` has the step "
        "that was kept; at 0 the game taught it nothing. A lower lr for the source may help."
        for outcome, count in gans["outcome"].value_counts().items()
        if outcome in happened
    ]
