"""Two Ray nodes that share no folder, and SeaweedFS for S3. They are set up as docs/clusters.md says."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hosts import Host, alive, family, kill, wait_for
from ruamel.yaml import YAML
from support import TINY, write_classes

ROOT = Path(__file__).parents[1]
HEAD, WORKER, STORE = "10.77.0.1", "10.77.0.2", "10.77.0.9"
SWEEP = TINY | {
    "seeds": 1,
    "classifier": TINY["classifier"] | {"steps": 1200, "lr": [0.01, 0.001]},
    "sources": {"hue": {"kind": "cyclegan", "steps": 200, "width": 4, "blocks": 0, "workers": 2, "pool": 3}},
    "resources": {"checkpoint_seconds": 0.5},
}
COPY = "import sys; from pyarrow import fs; fs.copy_files(*sys.argv[1:])"
S3 = """import sys; from pyarrow import fs
s3 = fs.FileSystem.from_uri('s3://bucket?allow_bucket_creation=true')[0]"""
BUCKET = f"{S3}; s3.create_dir('bucket')"
LIST = f"{S3}; print(*(file.path for file in s3.get_file_info(fs.FileSelector(sys.argv[1], True, True))))"


class Cluster:
    def __init__(self, head, worker):
        self.head, self.worker, self.nodes = head, worker, {}
        head.connect(HEAD, worker, WORKER)
        head.run("ip", "address", "add", f"{STORE}/32", "dev", "lo")
        (head.disk / "weed").mkdir()
        options = (
            "-dir=weed",
            "-ip=127.0.0.1",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=30",
        )
        head.run("ray", "get-auth-token", "--generate")
        shutil.copytree(head.disk / ".ray", worker.disk / ".ray")
        (head.disk / "ray_bootstrap_config.yaml").write_text("{}")
        for host in (head, worker):
            host.environment |= {
                "RAY_USAGE_STATS_ENABLED": "0",
                "RAY_USAGE_STATS_REPORT_URL": "",
                "RAY_TMPDIR": str(host.home),
                "RAY_health_check_period_ms": "1000",
                "GLOO_SOCKET_IFNAME": "wire",
                "AWS_ENDPOINT_URL": f"http://{STORE}:8333",
                "AWS_ACCESS_KEY_ID": "key",
                "AWS_SECRET_ACCESS_KEY": "secret",
                "AWS_EC2_METADATA_DISABLED": "true",
            }
        head.start("nice", "-n", "15", "weed", "server", *options, "-s3", f"-s3.ip.bind={STORE}")
        self.start(head, "--head", f"--node-ip-address={HEAD}")
        self.join()
        wait_for(lambda: head.run(sys.executable, "-c", BUCKET, check=False).returncode == 0, "SeaweedFS", 40)
        write_classes(head.disk / "patches")
        head.run(sys.executable, "-c", COPY, f"{head.home}/patches", "s3://bucket/patches")
        (head.disk / "job").mkdir()
        YAML().dump(SWEEP, head.disk / "job/sweep.yaml")

    def start(self, host, *options):
        with (log := host.disk / "ray.log").open("w") as file:
            line = "ray", "start", "--block", "--num-cpus=1", "--object-store-memory=200000000", *options
            self.nodes[host] = host.start("env", "PYTHONUNBUFFERED=1", *line, stdout=file, stderr=file)
        wait_for(lambda: "Ray runtime started" in log.read_text(), "a node", 90)

    def join(self):
        self.start(self.worker, f"--address={HEAD}:6379", f"--node-ip-address={WORKER}")

    def stored(self, folder, suffix=".npz"):
        paths = self.head.run(sys.executable, "-c", LIST, f"bucket/{folder}").stdout.split()
        return [path for path in paths if path.endswith(suffix)]

    def processes(self, host, titled):
        return alive(family(self.nodes[host]), titled)

    def in_job_folder(self, line, **options):
        return self.head.run("env", "--chdir=job", *line, **options)

    def tables(self, name):
        (self.head.disk / name).mkdir()
        self.head.run(
            sys.executable, "-c", COPY, f"s3://bucket/runs/{name}/tables", f"{self.head.home}/{name}"
        )
        names = "predictions", "verdicts", "gan_losses", "gan_checkpoints", "synthetic"
        return {table: pd.read_parquet(self.head.disk / f"{name}/{table}.parquet") for table in names}


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS")
    with tempfile.TemporaryDirectory(dir="/tmp") as home, Host(home) as head, Host(home) as worker:
        yield Cluster(head, worker)


@pytest.fixture(scope="module")
def submitted(cluster):
    (command,) = re.findall(r"^ray job submit .*", (ROOT / "README.md").read_text(), re.MULTILINE)
    return cluster.in_job_folder(shlex.split(command))


@pytest.fixture(scope="module")
def disturbed(cluster, submitted):
    """One run of the same study, in which one thing after another goes wrong. Gives what was seen of each."""
    head, worker, seen = cluster.head, cluster.worker, {}
    study = "job/sweep.yaml", "--data", "s3://bucket/patches", "--out", "s3://bucket/runs/second"
    with (head.disk / "run.log").open("w") as log:
        run = head.start("insuray", "run", *study, "--address", f"{HEAD}:6379", stdout=log, stderr=log)
    wait_for(lambda: cluster.stored("runs/second/steps/checkpoint"), "a checkpoint")
    seen["ranks"] = [cluster.processes(host, "ray::RayTrainWorker") for host in (head, worker)]
    kill(seen["ranks"][1])

    def training():
        """On whichever node Ray has put them."""
        assert run.poll() is None, (head.disk / "run.log").read_text()
        return [own for host in (head, worker) for own in cluster.processes(host, "ImplicitFunc.train")]

    wait_for(lambda: cluster.stored("runs/second/steps/fit"), "the generator", 300)
    seen["trial worker"] = wait_for(training, "a trial")
    kill(seen["trial worker"])
    wait_for(lambda: set(training()) - set(seen["trial worker"]), "another trial")
    seen["node"] = family(cluster.nodes[worker])
    kill(seen["node"])
    seen["before the outage"] = cluster.stored("runs/second/steps/trial")
    head.run("ip", "address", "del", f"{STORE}/32", "dev", "lo")
    with pytest.raises(subprocess.TimeoutExpired):
        run.wait(8)
    head.run("ip", "address", "add", f"{STORE}/32", "dev", "lo")
    cluster.join()
    assert run.wait(300) == 0, (head.disk / "run.log").read_text()
    return seen


@pytest.fixture(scope="module")
def same_tables(cluster, disturbed):
    first, second = map(cluster.tables, ("first", "second"))
    return all(first[name].equals(second[name]) for name in first)


def test_the_readmes_job_logs_its_progress_and_leaves_results_that_outlive_it(cluster, submitted):
    assert "Training classifiers: 6/6" in submitted.stdout and "succeeded" in submitted.stdout
    assert "Report: s3://bucket/runs/first/report/index.html" in submitted.stdout
    assert len(submitted.stdout.splitlines()) < 70
    status = json.loads(cluster.worker.run("insuray", "status", "s3://bucket/runs/first", "--json").stdout)
    assert status["state"] == "finished" and status["freeable_bytes"] == 0


def test_another_machine_gets_the_model_from_the_same_uri(cluster, submitted):
    cluster.worker.run("insuray", "export", "s3://bucket/runs/first", "--out", "s3://bucket/model")
    assert cluster.stored("model", ".onnx") == ["bucket/model/model.onnx"]
    write_classes(cluster.worker.disk / "new")
    answers = json.loads(
        cluster.worker.run("insuray", "predict", "s3://bucket/model", "new", "--json").stdout
    )
    assert len(answers) == len([*cluster.worker.disk.glob("new/**/*.*")])


def test_a_folder_that_only_the_driver_sees_is_refused_and_the_job_fails(cluster):
    line = "ray job submit --working-dir . -- insuray run sweep.yaml --data s3://bucket/patches"
    done = cluster.in_job_folder(line.split(), check=False)
    assert done.returncode and f"does not see {cluster.head.home}/insuray/runs/sweep" in done.stdout
    assert "Traceback" not in done.stdout and "Training" not in done.stdout


def test_a_generator_outlasts_a_killed_train_worker_on_another_node(disturbed, same_tables):
    assert [len(ranks) for ranks in disturbed["ranks"]] == [1, 1] and same_tables


def test_a_trial_outlasts_its_killed_worker(disturbed, same_tables):
    assert not alive(disturbed["trial worker"]) and same_tables


def test_a_study_outlasts_a_lost_node(disturbed, same_tables):
    assert not alive(disturbed["node"]) and same_tables


def test_a_study_outlasts_the_store_going_away(cluster, disturbed, same_tables):
    assert len(disturbed["before the outage"]) < len(cluster.stored("runs/second/steps/trial")) == 6
    assert same_tables and not cluster.stored("runs/second/steps/checkpoint")


def test_cluster_yaml_is_valid_and_keeps_the_jobs_port_shut():
    from ray.autoscaler._private.util import validate_config

    validate_config(config := YAML(typ="safe").load(ROOT / "cluster.yaml"))
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert (
        "security_group" not in config["provider"] and "RAY_AUTH_MODE=token" in config["setup_commands"][-1]
    )
