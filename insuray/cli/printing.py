"""What commands print when they end: plain text, so that no name of a user's is read as markup."""

import os
from collections.abc import Mapping

from insuray.results.write import Summary
from insuray.study.estimate import Work
from insuray.study.plan import Study


def summary_text(summary: Summary, report: str) -> str:
    counts = "{trials} trials: {ran} ran, {reused} reused, {failed} failed.".format(**summary.counts)
    notes = [f"Note: {note}" for note in summary.notes]
    return "\n".join([*notes, counts, "", *summary.recommendation, "", f"Report: {report}"])


def plan_text(study: Study, work: Mapping[str, Work]) -> str:
    splits = study.dataset.table["split"].value_counts().items()
    lines = [
        f"{study.sweep.name}: {len(study.dataset.classes)} classes; "
        + ", ".join(f"{n} {split}" for split, n in splits),
        *(f"Note: {note}" for note in study.all_notes()),
        "",
        f"{'':26}{'run':>7}{'reuse':>7}{'time':>10}{'disk':>11}",
    ]
    total = Work(
        "In all",
        *(
            sum(getattr(entry, part) for entry in work.values())
            for part in ("run", "reuse", "seconds", "bytes")
        ),
    )
    for entry in (*work.values(), total):
        cost = f"{_duration(entry.seconds):>10}{entry.bytes / 1e6:8,.0f} MB"
        lines.append(f"{entry.title:26}{entry.run:7}{entry.reuse:7}{cost}")
    return "\n".join([*lines, "", f"Times are rough, for {os.cpu_count()} cores and no GPU."])


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
