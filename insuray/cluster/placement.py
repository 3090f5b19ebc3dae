"""What each step asks of the cluster, and whether the cluster has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from insuray.errors import UserError
from insuray.study.steps import Step
from insuray.study.sweep import Resources


@dataclass(frozen=True)
class Placement:
    asked: Resources
    cluster: Mapping[str, float]

    def per_worker(self, step: Step) -> dict[str, float]:
        """One core each: several threads to a step are slower in all, and change its sums."""
        asked, usual = (self.asked.gan_gpus, 1) if step.lane == "train" else (self.asked.trial_gpus, 0.25)
        gpus = (usual if self.cluster.get("GPU") else 0) if asked is None else asked
        return {"CPU": 1, "GPU": gpus} if gpus else {"CPU": 1}

    def at_once(self, step: Step) -> int:
        needs = self.per_worker(step).items()
        return min(int(self.cluster.get(name, 0) / (amount * step.workers())) for name, amount in needs)

    def check(self, steps: Sequence[Step]) -> None:
        for step in {(step.lane, step.workers()): step for step in steps}.values():
            for name, amount in self.per_worker(step).items():
                if (needed := amount * step.workers()) > (present := self.cluster.get(name, 0)):
                    setting = "resources.gan_gpus" if step.lane == "train" else "resources.trial_gpus"
                    fixes = ["lower the source's workers"] * (step.workers() > 1)
                    fixes += [f"set {setting} to 0"] * (name == "GPU") + [
                        "name a larger cluster with --address"
                    ]
                    raise UserError(
                        f"{step.title} asks for {needed:g} {name} at once, but the cluster has {present:g}. "
                        f"To go on, {', or '.join(fixes)}."
                    )
