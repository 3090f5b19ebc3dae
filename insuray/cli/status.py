"""What `insuray status` prints."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

_STATES = {
    "running": "Running, as process {process[pid]} on {process[host]}.",
    "stopped": "Stopped before its end. Repeat its `insuray run` to go on.",
    "failed": "Ended with failed steps. Repeat its `insuray run` to try those again.",
    "finished": "Finished.",
}


def status_text(status: Mapping[str, Any]) -> str:
    lines = [_STATES[status["state"]].format(**status), "", f"{'':30}{'steps':>7}{'done':>7}{'failed':>7}"]
    lines += ["{title:30}{steps:7}{done:7}{failed:7}".format(**kind) for kind in status["steps"].values()]
    lines += [
        f"{count} failed. {reason}" for reason, count in Counter(status["failures"].values()).most_common(5)
    ]
    freeable = (
        f", of which `insuray clean` frees {size / 1e6:,.1f} MB" if (size := status["freeable_bytes"]) else ""
    )
    return "\n".join([*lines, "", f"Its steps take {status['bytes'] / 1e6:,.1f} MB{freeable}."])
