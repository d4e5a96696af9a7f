"""The workflow through Snakemake itself: reruns, faults and neighbours."""

import contextlib
import inspect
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
from snakemake.scheduling.job_scheduler import JobScheduler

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


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*") if path.name != "lock"}


def test_a_dry_run_or_a_refused_run_changes_nothing(moved):
    next(moved.glob("results/cache/vocabulary/*/part.h5")).write_bytes(b"damaged")
    other = ["--config", "experiments={one: {rounds: 3}}"]
    with FileLock(moved / "results/.pixlabel/lock"):
        before = snapshot(moved)
        assert steps(run(moved, "--dry-run", *other)) >= {"vocabulary", "encode", "train", "publish"}
        assert "survey" in run(moved, "--forceall", "--dag").stdout
        refused = run(moved, *other, check=False)
        assert snapshot(moved) == before
    assert refused.returncode == 1
    assert "Another pixlabel run" in refused.text


def test_a_forced_rule_takes_its_successors_along(moved):
    assert steps(run(moved, "--forcerun", "calibrate")) == {
        *("calibrate", "infer", "consistency", "metrics", "export", "report", "publish")
    }


def test_a_published_file_that_is_asked_for_by_path_is_mended_with_its_neighbours(moved, built):
    run(moved, "results/one/metrics.json")
    next((moved / LABELS).iterdir()).unlink()
    assert steps(run(moved, "results/one/metrics.json")) == {"publish"}
    assert labels_in(moved / LABELS) == labels_in(built / LABELS)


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


def test_config_without_a_file_builds_only_what_it_asks_for(tmp_path):
    write_dataset(tmp_path)
    words = [f"{key}={json.dumps(value)}" for key, value in configuration().items()]
    planned = run(tmp_path, "--dry-run", "--config", *words).text
    assert "survey: bands" in planned
    assert "demo" not in planned


@pytest.mark.parametrize("named", [["--configfile", "config.yaml"], []])
def test_snakemake_itself_names_the_fault_of_a_config_file(named, tmp_path):
    (tmp_path / "config.yaml").write_text("experiments:\n  a: {dataset: demo}\n", encoding="utf-16")
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "1", *named]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert (
        done.stderr.splitlines()[-1]
        == "Error: config.yaml, line 1: this is not UTF-8. Save the file as UTF-8."
    )
    assert "Traceback" not in done.stderr


def test_snakemakes_scheduler_still_has_the_limiter_that_we_take_away():
    source = inspect.getsource(JobScheduler)
    assert "self.job_rate_limiter = " in source
    assert source.count("self.job_rate_limiter is") == 2  # it is tested before each use


def test_pruning_keeps_what_a_named_target_uses(moved):
    study = configuration(rounds=3)
    keys = study["experiments"]["one"]
    (moved / "study.smk").write_text(
        "from pixlabel.config.studies import STUDIES, Study\n"
        f"STUDIES['splits'] = Study({{'other': {keys!r}}}, {study['datasets']!r}, ())\n"
        f"include: {str(ROOT / 'Snakefile')!r}\n"
    )
    command = [sys.executable, "-m", "snakemake", "-s", "study.smk", "--cores", "2"]
    subprocess.run([*command, "prune", "results/other/model.h5"], cwd=moved, check=True)
    (kept,) = moved.glob("results/cache/train/*/job.json")
    assert json.loads(kept.read_text())["arguments"]["settings"]["keys"]["rounds"] == 3


def test_a_file_that_is_asked_for_by_path_follows_the_configuration(moved):
    def rounds(*words):
        run(moved, "results/one/model.h5", *words)
        return json.loads(load(moved / "results/one/model.h5").configuration)["rounds"]

    assert rounds("--config", "experiments={one: {rounds: 3}}") == 3
    next(moved.glob("results/cache/features/images-*/*.h5")).unlink()
    assert rounds() == 12
