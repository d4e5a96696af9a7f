"""The workflow through Snakemake itself: reruns, faults and neighbours."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from pixlabel import load
from support import ROOT, configuration, labels_in, pixlabel, read, save, write_configuration, write_dataset

LABELS = "results/one/labels"


def run(folder, *words, **options):
    return pixlabel(folder, "run", "--cores", "2", *words, **options)


def steps(done):
    """The steps whose jobs Snakemake announced."""
    return set(re.findall(r"^Job \d+: (\w+):", done.text, re.MULTILINE))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "user's data"
    write_dataset(folder)
    write_configuration(folder, configuration())
    done = run(folder)
    assert steps(done) == {
        *("survey", "features", "vocabulary", "encode", "train", "calibrate", "infer", "consistency"),
        *("metrics", "export", "report", "publish"),
    }
    return folder


@pytest.fixture
def moved(built, tmp_path):
    """A copy elsewhere, with new dates on every file."""
    return shutil.copytree(built, tmp_path / "moved", copy_function=shutil.copy)


def test_a_second_run_has_nothing_to_do(built):
    assert "Nothing to be done" in run(built).text
    assert "one" in (built / "results/report.html").read_text()


def test_a_moved_and_touched_folder_recomputes_nothing(moved):
    for file in moved.rglob("*.png"):
        file.touch()
    assert "Nothing to be done" in run(moved).text


def test_an_old_value_is_only_published_again_and_pruning_forgets_the_other(moved, built):
    def classifier_rounds():
        return json.loads(load(moved / "results/one/model.h5").configuration)["rounds"]

    changed = run(moved, "--config", "experiments={one: {rounds: 3}}")
    assert steps(changed) == {
        "train",
        "calibrate",
        "infer",
        "consistency",
        "metrics",
        "export",
        "report",
        "publish",
    }
    assert classifier_rounds() == 3
    shutil.rmtree(moved / ".snakemake")
    assert steps(run(moved)) == {"publish"}
    assert classifier_rounds() == 12
    pixlabel(moved, "prune")
    assert sorted(os.listdir(moved / "results/cache/infer")) == sorted(
        os.listdir(built / "results/cache/infer")
    )
    assert "Nothing to be done" in run(moved).text


def test_damaged_and_deleted_files_are_made_again(moved, built):
    scores = next(moved.glob("results/cache/infer/images-*/*.h5"))
    whole = scores.read_bytes()
    scores.write_bytes(whole[: len(whole) // 2])
    (code := next(moved.glob("results/cache/features/images-*/*.h5"))).unlink()
    next((moved / LABELS).iterdir()).unlink()
    run(moved)
    assert code.exists()
    assert scores.read_bytes() == whole
    assert labels_in(moved / LABELS) == labels_in(built / LABELS)


def test_after_a_kill_and_a_full_disk_the_same_command_finishes(moved, built):
    shutil.rmtree(moved / "results")
    command = [sys.executable, "-m", "pixlabel", "run", "--cores", "2"]
    with subprocess.Popen(command, cwd=moved, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        while process.poll() is None and not any(moved.glob("results/cache/features/images-*/*.h5")):
            time.sleep(0.005)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert not (moved / "results/one/metrics.json").exists()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    full = run(moved, check=False, preexec_fn=small_disk)
    assert full.returncode == 1
    assert "File too large" in full.text
    run(moved)
    assert labels_in(moved / LABELS) == labels_in(built / LABELS)


def test_a_second_run_in_the_same_folder_is_refused(moved):
    shutil.rmtree(moved / "results/one")
    with FileLock(moved / "results/.pixlabel/lock"):
        done = run(moved, check=False)
    assert done.returncode == 1
    assert "Another pixlabel run" in done.text


def test_a_failed_check_names_every_file_on_the_terminal_and_finishes_nothing(tmp_path):
    write_dataset(tmp_path)
    (tmp_path / "images/003.png").write_bytes(b"")
    save(tmp_path / "masks/004.png", read(tmp_path / "masks/004.png")[:40])
    write_configuration(tmp_path, configuration())
    done = run(tmp_path, check=False)
    assert done.returncode == 1
    assert "003.png" in done.text
    assert "004.png" in done.text
    assert not (tmp_path / "results/one").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (configuration(round=3), "Did you mean 'rounds'"),
        (configuration(), "images, given for the images, does not"),
    ],
)
def test_a_bad_configuration_stops_the_run_before_any_job(tmp_path, config, message):
    write_configuration(tmp_path, config)
    done = run(tmp_path, check=False)
    assert done.returncode == 1
    assert message in done.text
    assert not steps(done)


def test_another_file_replaces_the_demo_and_directory_works(built, tmp_path):
    shutil.copy(built / "config.yaml", tmp_path / "mine.yaml")
    assert (
        "Nothing to be done" in run(ROOT, "--configfile", tmp_path / "mine.yaml", "--directory", built).text
    )


def test_snakemakes_own_report_works(moved):
    run(moved, "--report", "provenance.html")
    assert "metrics.json" in (moved / "provenance.html").read_text()


def test_another_workflow_can_use_ours_as_a_module(moved, built):
    shutil.rmtree(moved / "results/one")
    (moved / "Snakefile").write_text(
        f"module pixlabel:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {configuration()!r}\n"
        "use rule * from pixlabel as pixlabel_*\n"
        "rule theirs:\n    input: 'results/one/metrics.json'\n"
        "    output: 'copy.json'\n    shell: 'cp {input} {output}'\n"
    )
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "2", "theirs"], cwd=moved, check=True)
    assert (moved / "copy.json").read_text() == (built / "results/one/metrics.json").read_text()


@pytest.mark.parametrize("target", ["papers", "results/tables/ma_table1.csv"])
def test_a_built_in_target_replaces_the_configurations_experiments(target, tmp_path):
    planned = run(tmp_path, "--dry-run", target).text
    assert "download: msrc21" in planned
    assert "demo" not in planned


def test_only_jobs_that_run_a_backbone_ask_for_a_gpu(moved):
    write_configuration(moved, configuration("dinov2", label="images") | {"gpus": 1})
    (moved / "Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\n"
        "onstart:\n"
        "    print(*{job.name for job in workflow.dag.jobs if job.resources.get('gpu')}, flush=True)\n"
        "    os._exit(0)\n"
    )
    asking = subprocess.check_output([sys.executable, "-m", "snakemake", "--cores", "1", "all"], cwd=moved)
    assert set(asking.split()) == {b"features", b"label"}
