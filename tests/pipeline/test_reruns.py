"""Which steps each change reruns: those that it affects, and no others."""

import os
import shutil
from pathlib import Path

import pytest

from pixlabel.api.stages import images
from pixlabel.config.dataset import Dataset
from pixlabel.config.experiment import ExperimentKeys
from pixlabel.config.methods.catalogue import CHOICES
from pixlabel.config.project import Configuration, parse
from pixlabel.core.errors import InputError
from pixlabel.pipeline.planning import source
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.planning.targets import OWN
from pixlabel.pipeline.planning.tasks import with_upstream
from support import ROOT, build, configuration, finish, labels_in, pending, read, save, scene, write_dataset

FLOW = "features vocabulary encode train calibrate infer consistency metrics export"


def onward(step, but=""):
    return set(FLOW[FLOW.index(step) :].split()) - set(but.split())


NO_VOCABULARY = onward("features", but="vocabulary encode")
SMOOTHING = onward("calibrate", but="infer")

# For each choice: the steps that rerun, and the keys with a new value for each.
PART_KEYS = {
    "method: local_global": [
        (NO_VOCABULARY, {"hue_bins": 9, "saturation_bins": 2, "value_bins": 2}),
        (onward("train"), {"region_size": 4, "histogram_size": 9, "local_c": 1, "local_class_balance": 1}),
        (onward("train"), {"local_epochs": 2, "mirror_regions": False, "memory_mb": 9, "seed": 1}),
        (onward("calibrate"), {"local_rarity_boost": 1}),
    ],
    "method: textonboost": [
        (onward("features"), {"filter_scale": 2, "hog_bins": 6, "hog_cell": 4, "hog_block": 2}),
        (onward("features"), {"hog_epsilon": 1, "glcm_levels": 4, "glcm_radius": 2, "glcm_distance": 2}),
        (onward("vocabulary"), {"cues": ["hog"], "textons": 9, "search": "approximate", "seed": 1}),
        (onward("train"), {"rounds": 9, "candidates": 9, "stump_sample": 9, "memory_mb": 9}),
        (onward("train"), {"layout_smallest": 9, "layout_largest": 9, "layout_reach": 9}),
        ({"export"}, {"search_tolerance": 2}),  # the exact search has none, but the model records all keys
    ],
    "method: combined": [
        (onward("vocabulary"), {"fisher_words": 9, "seed": 1}),
        (onward("train"), {"fisher_cues": ["rootsift"], "context_radii": [9], "context_reach": 99}),
        (onward("train"), {"window_samples": 999, "pixel_samples": 999, "head_steps": 9}),
        (onward("train"), {"class_balance": 1, "memory_mb": 9}),
    ],
    "method: dinov2": [
        (NO_VOCABULARY | {"download"}, {"backbone": "a/b", "revision": "main"}),
        (NO_VOCABULARY | {"download"}, {"input_scale": 2, "precision": "float32"}),
        (
            onward("train"),
            {"head_steps": 9, "pixel_samples": 999, "class_balance": 1, "memory_mb": 9, "seed": 1},
        ),
    ],
    "method: unet": [
        (onward("train"), {"effort": 2, "memory_mb": 9, "seed": 1}),
        (NO_VOCABULARY | {"download"}, {"tokens": True}),
        ({"export"}, {"backbone": "a/b", "revision": "main", "input_scale": 2, "precision": "float32"}),
    ],
    "method: auto": [
        (onward("train"), {"effort": 2, "memory_mb": 9, "seed": 1, "blend": {"unet": 1}}),
        (onward("features"), {"tokens": False}),
        (NO_VOCABULARY | {"download"}, {"backbone": "a/b", "revision": "main"}),
        (NO_VOCABULARY | {"download"}, {"input_scale": 2, "precision": "float32"}),
    ],
    "method: scikit_image": [(onward("train"), {"trees": 9, "pixels_per_image": 9, "seed": 1})],
    "method: quick": [(onward("train"), {"marked_samples": 999, "unmarked_samples": 999, "seed": 1})],
    "prior: chi2": [
        (onward("features"), {"sift_step": 9, "sift_scales": [8], "mirror_patches": False}),
        (onward("vocabulary"), {"words": 9, "seed": 1}),
        (onward("train"), {"global_c": 1, "global_gamma": 1, "global_folds": 2}),
        (onward("calibrate"), {"global_weight": 2, "global_frequency_correction": 0}),
    ],
    "prior: scene": [
        (onward("vocabulary"), {"fisher_words": 9, "seed": 1}),
        (onward("train"), {"fisher_cues": ["rootsift"], "memory_mb": 9}),
        (onward("calibrate"), {"scene_presence": False, "scene_position": False}),
    ],
    "consistency: neighbourhood": [(SMOOTHING, {"region_size": 4, "neighbourhood_size": 5})],
    "consistency: crf": [
        (SMOOTHING, {"crf_position_sigma": 9, "crf_colour_sigma": 9, "crf_smoothness_sigma": 9}),
        (SMOOTHING, {"crf_iterations": 9}),
        (onward("train"), {"seed": 1}),  # the classifier shares it
    ],
}
EXPERIMENT_KEYS = [
    (NO_VOCABULARY, {"method": "local_global"}),
    (onward("features"), {"prior": "chi2"}),
    (SMOOTHING, {"consistency": "crf"}),
    ({"survey", "train", "calibrate", "infer", "consistency", "metrics", "export"}, {"scribbles": True}),
    ({"survey"} | onward("features"), {"training_images": 3}),
    ({"export"}, {"dataset": "alias"}),
    ({"survey", "label"}, {"label": "masks"}),
    ({"label"}, {"overlays": True, "outlines": True, "probabilities": True}),
    ({"objects"}, {"objects": True}),
    (set(), {"device": "cuda"}),  # this method runs no network
]
DATASET_KEYS = [
    ({"survey"}, {"images": "images/*.png", "masks": "masks/*.png", "group": ".*"}),
    ({"survey"}, {"field": "crop"}),
    ({"survey", "consistency", "metrics", "export"}, {"classes": ["red", "green", "blue"]}),
    ({"survey"} | onward("train"), {"void": [2]}),
    ({"survey", "objects"} | onward("train"), {"instances": True}),
    ({"survey"} | onward("features"), {"split": {"train": 0.8}, "seed": 1, "channels": [2, 1, 0]}),
    ({"survey"} | onward("features"), {"axes": "YXC", "normalise": "once"}),
    (onward("features"), {"scale": 0.5}),
]
WORKFLOW_KEYS = [
    (set(), {"gpus": 1}),
    ({"survey"} | onward("features"), {"shards": 3}),  # new jobs, which find their images' files done
    (set(), {"cache": "results/cache/"}),
]


def cases(table):
    return [pytest.param(steps, {key: value}, id=key) for steps, keys in table for key, value in keys.items()]


def base(**keys):
    config = configuration()
    config["experiments"]["one"] = {"dataset": "bands", "method": "textonboost", "label": "images"}
    config["experiments"]["one"] |= {"prior": "none", "consistency": "none"} | keys
    config["datasets"]["alias"] = config["datasets"]["bands"]
    return config


def rerun(before, after):
    def planned(config):
        pending(config)
        publications = Plan(parse(config)).publications([OWN]).values()
        return {(task.step, task.key) for task in with_upstream(publications)}

    return {step for step, _ in planned(after) - planned(before)} - {"publish", "report"}


def with_labelling(steps):
    return steps | {"label"} if "export" in steps else steps


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path)
    return tmp_path


def test_these_tables_hold_every_key():
    tables = [(CHOICES[line], PART_KEYS[line]) for line in CHOICES]
    tables += [(ExperimentKeys, EXPERIMENT_KEYS), (Dataset, DATASET_KEYS), (Configuration, WORKFLOW_KEYS)]
    for model, table in tables:
        covered = {key for _, keys in table for key in keys}
        assert covered == model.model_fields.keys() - {"datasets", "experiments"}


@pytest.mark.parametrize(
    ("line", "steps", "change"),
    [
        pytest.param(line, *case.values, id=f"{line}, {case.id}")
        for line in PART_KEYS
        for case in cases(PART_KEYS[line])
    ],
)
def test_a_key_of_a_part(line, steps, change, monkeypatch):
    monkeypatch.setattr("pixlabel.config.methods.auto.missing_from", lambda extra: [])
    chosen = {"method": "scikit_image"} | dict([line.split(": ")])
    assert rerun(base(**chosen), base(**chosen | change)) == with_labelling(steps)


@pytest.mark.parametrize(("method", "first"), [("unet", "train"), ("dinov2", "features")])
def test_the_device_reruns_the_networks_and_what_follows_them(method, first, monkeypatch):
    on_cpu, on_gpu, automatic = (base(method=method, device=device) for device in ("cpu", "cuda", "auto"))
    assert rerun(on_cpu, on_gpu) == with_labelling(onward(first) - {"vocabulary", "encode"})
    for has_gpu, same in ((False, on_cpu), (True, on_gpu)):
        monkeypatch.setattr("pixlabel.pipeline.planning.plan.has_gpu", lambda found=has_gpu: found)
        assert rerun(same, automatic) == set()


@pytest.mark.parametrize(("steps", "change"), cases(EXPERIMENT_KEYS))
def test_a_key_of_an_experiment(steps, change):
    assert rerun(base(), base(**change)) == with_labelling(steps)


@pytest.mark.parametrize(("steps", "change"), cases(DATASET_KEYS))
def test_a_key_of_a_dataset(steps, change):
    after = base()
    after["datasets"]["bands"] = after["datasets"]["bands"] | change
    assert rerun(base(), after) == with_labelling(steps)


@pytest.mark.parametrize(("steps", "change"), cases(WORKFLOW_KEYS))
def test_a_key_of_the_workflow(steps, change):
    assert rerun(base(), base() | change) == with_labelling(steps)


def edit_keeping_its_date(path):
    before = path.stat()
    save(path, read(path)[::-1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edited_test_image_or_mask_is_noticed_and_retrains_nothing(folder):
    build(configuration())
    name = min(labels_in(folder / "results/one/labels"))
    edit_keeping_its_date(folder / "masks" / name)
    assert {task.step for task in build(configuration())} == {"metrics"}
    edit_keeping_its_date(folder / "images" / name)
    assert {task.step for task in build(configuration())} == {"encode", "infer", "consistency", "metrics"}


def test_a_new_image_recomputes_no_other_images_features_and_a_removed_one_leaves_nothing(folder):
    def features():
        return {file: file.stat().st_ino for file in folder.glob("results/cache/features/images-*/*.h5")}

    config = configuration("local_global", prior="none")
    del config["experiments"]["one"]["words"]
    build(config)
    before, gone = features(), min(labels_in(folder / "results/one/labels"))
    write_dataset(folder, 1, first=50)
    (folder / "images" / gone).unlink()
    build(config)
    assert len(features().items() - before.items()) == 1
    assert gone not in labels_in(folder / "results/one/labels")


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("features/glcm.py", onward("features")),
        ("learn/stumps.py", onward("train")),
        ("evaluate/metrics.py", {"metrics"}),
        ("learn/coupling.py", set()),
    ],
)
def test_changed_library_code_reruns_the_steps_that_use_it(file, steps, folder, monkeypatch):
    def planned():
        for cached in (source._source_digest, source._path, source._imports, source._module_digest):
            cached.cache_clear()
        return {(task.step, task.key) for task in pending(base()) if task.step not in ("publish", "report")}

    package = shutil.copytree(
        ROOT / "workflow/pixlabel", folder / "copy", ignore=shutil.ignore_patterns("*.nbc")
    )
    before = planned()
    with monkeypatch.context() as patch:
        patch.setattr(source, "PACKAGE", package)
        (package / file).write_text((package / file).read_text() + "\nCHANGED = True\n")
        after = planned()
    assert planned() == before
    assert {step for step, _ in after - before} == with_labelling(steps)


def test_a_sweep_shares_what_its_values_do_not_affect():
    steps = [task.step for task in pending(configuration(sweep={"rounds": [2, 3, 4]}))]
    assert [steps.count(step) for step in ("vocabulary", "encode", "train")] == [1, 3, 3]


def test_inputs_that_publishing_would_replace_are_refused(folder):
    save(Path("results/one/labels/mine.png"), scene(0)[0])
    with pytest.raises(InputError, match="would be lost"):
        pending(configuration(label="results/one/labels"))


def test_a_search_of_the_working_folder_passes_over_our_outputs(folder):
    config = configuration(dataset={"images": ".", "masks": "."}) | {"cache": "scratch"}
    assert build(config)
    assert build(config) == []


def test_a_dropped_sweep_takes_its_table_along(folder):
    finish(pending(configuration(sweep={"rounds": [2, 3]})))
    assert (folder / "results/tables/one_sweep.csv").exists()
    finish(pending(configuration(rounds=2)))
    assert not (folder / "results/tables/one_sweep.csv").exists()


def test_an_image_that_changes_during_a_run_poisons_nothing(folder):
    tasks = pending(configuration())
    edit_keeping_its_date(folder / "images/000.png")
    with pytest.raises(InputError, match=r"000\.png changed during the run"):
        finish(tasks)


@pytest.mark.parametrize("key", ["split", "images", "masks"])
def test_the_users_own_files_count_in_a_built_in_dataset(key, folder):
    def survey_key():
        plan = Plan(
            parse({"datasets": {"d": {"base": "demo", key: own}}, "experiments": {"a": {"dataset": "d"}}})
        )
        return plan.surveys([OWN])[0].key

    own = {"test": "mine.txt"} if key == "split" else key
    (folder / "mine.txt").write_text("synthetic_00")
    before = survey_key()
    assert survey_key() == before
    (folder / "mine.txt").write_text("synthetic_01") if key == "split" else edit_keeping_its_date(
        folder / key / "000.png"
    )
    assert survey_key() != before


@pytest.mark.parametrize(
    "statement",
    [
        "import pixlabel.learn.coupling",
        "import os, pixlabel.learn.coupling as other",
        "from . import coupling",
        "from ..learn.coupling import couple",
        "from pixlabel.learn import (  # a comment (with brackets)\n    coupling,\n)",
        "from pixlabel.learn import \\\n    coupling",
        "def later():\n    try: pass\n    except OSError: x = 1; from pixlabel.learn.coupling import couple",
    ],
)
def test_every_form_of_import_is_followed(statement, folder, monkeypatch):
    for module, text in {
        "learn/__init__": "",
        "learn/coupling": "",
        "learn/other": "",
        "learn/first": statement,
    }.items():
        (folder / "package/learn").mkdir(parents=True, exist_ok=True)
        (folder / f"package/{module}.py").write_text(f'"""\nfrom pixlabel.learn import other\n"""\n{text}\n')
    monkeypatch.setattr(source, "PACKAGE", folder / "package")
    for name in ("_path", "_imports"):
        monkeypatch.setattr(source, name, getattr(source, name).__wrapped__)
    assert source.imported(["pixlabel.learn.first"]) == {
        f"pixlabel.learn{name}" for name in ("", ".first", ".coupling")
    }


@pytest.mark.parametrize(
    ("keys", "decoding"),
    [
        ({"consistency": "neighbourhood", "prior": "scene", "fisher_words": 2}, {"features", "encode"}),
        ({"method": "scikit_image"}, {"train", "calibrate", "infer"}),
    ],
)
def test_only_steps_that_look_at_pixels_decode_images(keys, decoding, monkeypatch):
    seen, opening = set(), images.OpenImage.of
    monkeypatch.setattr(images.OpenImage, "of", lambda *given: seen.add(task.step) or opening(*given))
    for task in pending(configuration(**keys)):
        finish([task])
    assert seen == decoding | {"report"}
