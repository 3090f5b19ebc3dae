"""What the cluster's nodes have, and whether each can reach the study's folder."""

import socket
from typing import Any

import ray
from ray._private.state import state
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from insuray.cluster.threads import last_line
from insuray.errors import UserError
from insuray.store.files import Folder

_MARK = "mark"


def capacity() -> dict[str, float]:
    """What the cluster has, or what its autoscaler may bring it to."""
    present, possible = ray.cluster_resources(), state.get_max_resources_from_cluster_config() or {}
    return {name: max(present.get(name, 0), min(possible.get(name, 0), 10_000)) for name in ("CPU", "GPU")}


def most_cpus() -> float:
    """Of one node."""
    return max(float(node["Resources"].get("CPU", 1)) for node in ray.nodes() if node["Alive"])


def on_node(node: str | None = None) -> dict[str, Any]:
    """Options that keep a task or an actor on a node: by default the driver's, which a run never outlives."""
    affinity = NodeAffinitySchedulingStrategy(node or ray.get_runtime_context().get_node_id(), soft=False)
    return {"num_cpus": 0, "scheduling_strategy": affinity}


def require_shared(scratch: Folder, shown: str) -> None:
    scratch.write(_MARK, b"")
    own, look = ray.get_runtime_context().get_node_id(), ray.remote(unseen)
    others = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["NodeID"] != own]
    try:
        problems = ray.get(
            [look.options(**on_node(node)).remote(scratch, shown) for node in others], timeout=120
        )
    except (ray.exceptions.RayError, OSError) as error:
        raise UserError(
            f"Every node needs insuray installed, and access to {shown}: {last_line(error)}"
        ) from error
    for problem in filter(None, problems):
        raise UserError(problem)


def unseen(scratch: Folder, shown: str) -> str | None:
    if scratch.exists(_MARK):
        return None
    return (
        f"The node {socket.gethostname()} does not see {shown}. "
        "Give --out an s3:// URI, or a folder that every node mounts at one path."
    )
