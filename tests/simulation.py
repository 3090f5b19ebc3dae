"""Studies whose truth is known, for testing the judge."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from insuray.evaluation.metrics import Answers
from insuray.evaluation.scorebook import Comparison, Scorebook, judge


@dataclass(frozen=True)
class World:
    """An image is classified rightly if its arm's skill outweighs a sum of normal terms, of these spreads."""

    arms: int = 5
    seeds: int = 5
    groups: int = 60
    group_size: int = 4
    skill: float = 0
    """What each synthetic arm has above the control."""
    run: float = 0.1
    """Of an arm and seed: seed noise."""
    taste: float = 0.2
    """Of an arm and group, alike for all seeds: what a finite test set gets wrong."""
    chance: float = 0.5
    """Of an arm, seed and image."""

    def truth(self):
        spread = np.sqrt(1 + self.run**2 + self.taste**2 + self.chance**2)
        return ndtr((0.8 + self.skill) / spread) - ndtr(0.8 / spread)

    def judged(self, rng):
        """The judgements on accuracy of one study: corrected, and of its first arm alone."""
        images, arms = self.groups * self.group_size, self.arms + 1
        groups, targets = np.arange(images) // self.group_size, np.arange(images) % 2
        margin = 0.8 + self.skill * (np.arange(arms) > 0)[:, None, None]
        margin = margin + rng.normal(0, 0.6, self.groups)[groups] + rng.normal(0, 0.8, images)
        margin = margin + rng.normal(0, self.run, (arms, self.seeds, 1))
        margin = margin + rng.normal(0, self.taste, (arms, 1, self.groups))[..., groups]
        margin = margin + rng.normal(0, self.chance, (arms, self.seeds, images))
        book = Scorebook({"test": Answers(targets, groups, 2, 1)}, range(self.seeds))
        for arm, predicted in enumerate(np.where(margin > 0, targets, 1 - targets)):
            book.predicted[str(arm), "test"] = dict(enumerate(predicted[:, None]))
        pairs = [Comparison(str(arm), "0") for arm in range(1, arms)]
        estimates = book.estimates(pairs, "test")["accuracy"]
        return [judge(estimates[pair], self.arms, 0.01) for pair in pairs], judge(
            estimates[pairs[0]], 1, 0.01
        )

    def rates(self, studies):
        """The shares of studies in which any arm `helps`, all intervals cover, and one uncorrected covers."""
        rng, truth, found = np.random.default_rng(0), self.truth(), []
        for _ in range(studies):
            together, alone = self.judged(rng)
            helps = any(each.verdict == "helps" for each in together)
            covers = [each.low <= truth <= each.high for each in (*together, alone)]
            found.append((helps, all(covers[:-1]), covers[-1]))
        return np.mean(found, axis=0)


NO_GAIN = {
    "1 ratio": World(arms=1),
    "5 ratios": World(),
    "20 ratios": World(arms=20),
    "2 seeds": World(seeds=2),
    "3 seeds, 1 ratio": World(seeds=3, arms=1),
    "seed noise alone": World(seeds=3, run=0.3, taste=0),
    "test set alone": World(seeds=10, run=0, taste=0.5, chance=0.1),
    "8 large groups": World(groups=8, group_size=30, taste=0.4),
}

if __name__ == "__main__":
    for name, world in (NO_GAIN | {"a true gain": World(skill=0.35)}).items():
        print("{:20} helps {:.1%}, all cover {:.1%}, one covers {:.1%}".format(name, *world.rates(2000)))
