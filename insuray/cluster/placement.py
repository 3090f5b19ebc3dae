"""What each step asks of the cluster, and whether the cluster has it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from insuray.errors import UserError
from insuray.study.steps import Step
from insuray.study.sweep import Resources

_FIRST_SHARE, _LEAST_SHARE, _MARGIN = 0.25, 1 / 16, 1.25


@dataclass(frozen=True)
class Placement:
    asked: Resources
    cluster: Mapping[str, float]
    node_cpus: float = 1
    _measured: dict[object, float] = field(default_factory=dict)
    _least: dict[object, dict[str, float]] = field(default_factory=dict)
    """Both by footprint."""

    def per_worker(self, step: Step) -> dict[str, float]:
        """One core each: several threads to a step are slower in all, and change its sums."""
        gpus = self.asked.gan_gpus if step.lane == "train" else self.asked.trial_gpus
        if gpus is None and self.cluster.get("GPU"):
            gpus = 1 if step.lane == "train" else self._measured.get(step.footprint(), _FIRST_SHARE)
        least = self._least.get(step.footprint(), {})
        return {
            name: max(amount, least.get(name, 0)) for name, amount in (("CPU", 1), ("GPU", gpus)) if amount
        }

    def at_once(self, step: Step, busy: Mapping[str, float] | None = None) -> int:
        """How many like it fit beside what is `busy`."""
        return min(
            int((self.cluster.get(name, 0) - (busy or {}).get(name, 0)) / (amount * step.workers()) + 1e-6)
            for name, amount in self.per_worker(step).items()
        )

    def measure(self, step: Step, gpu_memory: float) -> None:
        """Shares are halves of halves, since each new one costs new processes."""
        if gpu_memory:
            share = min(1, max(_LEAST_SHARE, 2 ** math.ceil(math.log2(_MARGIN * gpu_memory))))
            self._measured[step.footprint()] = max(share, self._measured.get(step.footprint(), 0))

    def grow(self, step: Step, had: Mapping[str, float]) -> bool:
        """After it ran out of memory with what it `had`, give it twice that if a node has it.

        Without a GPU it gets more cores. It leaves them idle, and so has fewer neighbours.
        """
        name, most = ("GPU", 1) if 0 < had.get("GPU", 0) < 1 else ("CPU", self.node_cpus)
        if (
            had[name] >= most
            or had.get("GPU") == 1
            or (name == "CPU" and 2 * had[name] * step.workers() > self.cluster["CPU"])
        ):
            return False
        least = self._least.setdefault(step.footprint(), {})
        least[name] = max(least.get(name, 0), min(most, 2 * had[name]))
        return True

    def check(self, steps: Sequence[Step]) -> None:
        for step in {(step.lane, step.workers()): step for step in steps}.values():
            for name, amount in self.per_worker(step).items():
                if (needed := amount * step.workers()) > (present := self.cluster.get(name, 0)):
                    setting = "resources.gan_gpus" if step.lane == "train" else "resources.trial_gpus"
                    fixes = ["lower the source's workers"] * (step.workers() > 1)
                    fixes += [f"set {setting} to 0"] * (name == "GPU")
                    raise UserError(
                        f"{step.title} asks for {needed:g} {name} at once, but the cluster has {present:g}. "
                        f"To go on, {', or '.join([*fixes, 'name a larger cluster with --address'])}."
                    )
