"""What the rules ask of a cluster, with a stand-in for `sinfo`, and whether they name all their inputs."""

import json
import os
import subprocess
import sys

import pytest

from pixlabel.pipeline.index import INDEX
from support import ROOT, configuration, pending, write_backbone, write_configuration, write_dataset

# It stops as the first job would start.
LISTING = """
include: %r
onstart:
    import json
    dag = workflow.dag
    def entry(job):
        jobs = list(job) if job.is_group() else [job]
        return {
            "rules": [each.name for each in jobs],
            "gpu": job.resources.get("gpu") or 0,
            "mem_mb": job.resources.get("mem_mb"),
            "output": [str(file) for each in jobs for file in each.output],
            "input": [str(file) for each in jobs for file in each.input],
        }
    submissions = {dag.get_job_group(job) or job for job in dag.needrun_jobs()}
    print(json.dumps(list(map(entry, submissions))), flush=True)
    os._exit(0)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path, 24)
    (tmp_path / "Snakefile").write_text(LISTING % str(ROOT / "Snakefile"))
    return tmp_path


def listing(folder, config, nodes=None):
    """The tasks after the survey, and Snakemake's answer."""
    write_configuration(folder, config)
    tasks, options = pending(config), ["--cores", "2"]
    if nodes:
        (folder / "bin").mkdir()
        for name, text in {"sinfo": f"cat <<E\n{nodes}\nE", "sbatch": "exit 1", "sacct": "exit 1"}.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
            (folder / "bin" / name).chmod(0o755)
        options = ["--profile", ROOT / "profiles/slurm", "--slurm-no-account"]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "all",
        "--workflow-profile",
        ROOT / "profiles/default",
        *options,
    ]
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return tasks, subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})


def jobs_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_rule_names_all_that_its_jobs_read(folder):
    write_backbone(folder)
    config = configuration(label="images")
    config["experiments"] |= {
        name: {"dataset": "bands", "method": name} for name in ("local_global", "combined")
    }
    config["experiments"]["dinov2"] = {"dataset": "bands", "method": "dinov2", "backbone": "backbone"}
    tasks, done = listing(folder, config)
    named = {file: set(job["input"]) for job in jobs_of(done) for file in job["output"]}
    for task in tasks:
        assert named[str(task.folder / INDEX)] >= {str(source.folder / INDEX) for source in task.inputs}


def test_a_submission_asks_for_one_gpu_and_only_if_it_runs_a_backbone(folder):
    config = configuration("dinov2", label="images") | {"gpus": 1, "shards": 4}
    submissions = jobs_of(listing(folder, config, "64000 32 main*")[1])
    assert max(len(job["rules"]) for job in submissions if "features" in job["rules"]) > 1
    asking = {(rule, job["gpu"]) for job in submissions for rule in job["rules"] if job["gpu"]}
    assert asking == {("features", 1), ("label", 1)}


def test_a_unet_gets_its_gpu_where_it_trains_and_labels(folder):
    submissions = jobs_of(listing(folder, configuration("unet", device="cuda"), "64000 32 main*")[1])
    assert {"train", "calibrate", "infer"} <= {
        rule for job in submissions for rule in job["rules"] if job["gpu"] == 1
    }


def test_a_small_node_beside_large_ones_lowers_no_request(folder):
    submissions = jobs_of(listing(folder, configuration(), "800 1 main*\n32000 8 main*\n999000 64 other")[1])
    asked = [job["mem_mb"] for job in submissions if not job["rules"][0].startswith(("publish", "all"))]
    assert 1000 <= min(asked) <= max(asked) <= 32000


def test_a_job_that_fits_no_node_is_refused(folder):
    done = listing(folder, configuration(), "800 1 main*")[1]
    assert done.returncode == 1
    assert "but a submission may have 800" in done.stderr
