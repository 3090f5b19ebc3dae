"""Progress on stderr: bars in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from insuray.study.steps import Step

_SECONDS_BETWEEN_LINES = 30


class Bars(Progress):
    def __init__(self) -> None:
        console = Console(stderr=True, highlight=False)
        super().__init__(
            TextColumn("{task.description}"),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            TextColumn("left"),
            TimeRemainingColumn(),
            console=console,
            disable=not console.is_terminal,
            redirect_stdout=False,
            speed_estimate_period=300,
            refresh_per_second=2,
        )

    def watch(self, steps: Sequence[Step]) -> Callable[[str, float], None]:
        """A bar, on which each step counts by its cost. It shows once a step has begun."""
        costs = {step.name: step.cost()[0] for step in steps}
        shares, finished, printed = dict.fromkeys(costs, 0.0), 0, 0.0
        bar = self.add_task(
            steps[0].title, total=sum(costs.values()), count=f"0/{len(steps)}", start=False, visible=False
        )
        task = self.tasks[-1]

        def progress(name: str, share: float) -> None:
            nonlocal finished, printed
            if shares[name] == 1:
                return
            self.start_task(bar)
            before, shares[name] = shares[name], 1 if share == 1 else min(max(share, shares[name]), 0.999)
            finished += shares[name] == 1
            self.update(
                bar,
                advance=(shares[name] - before) * costs[name],
                count=f"{finished}/{len(steps)}",
                visible=True,
            )
            if ended := finished == len(steps):
                self.update(bar, completed=task.total)
            if self.disable and (ended or time.monotonic() - printed > _SECONDS_BETWEEN_LINES):
                printed = time.monotonic()
                seconds, word = (task.elapsed, "taken") if ended else (task.time_remaining, "left")
                timing = "" if seconds is None else f", {timedelta(seconds=round(seconds))} {word}"
                self.console.print(f"{task.description}: {finished}/{len(steps)}{timing}")

        return progress
