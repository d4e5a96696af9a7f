"""Another library or processor may fit another part under the same key. Nothing may mix the two."""

import pytest

from pixlabel import InputError, load
from pixlabel.learn.kmeans import kmeans
from pixlabel.pipeline.index import Index
from support import build, configuration, finish, labels_in, pending, write_dataset

CONFIG = configuration(label="images")


@pytest.fixture(autouse=True)
def built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path)
    return build(CONFIG)


@pytest.fixture
def upgraded(tmp_path, monkeypatch):
    """From here on, k-means finds other centres. Gives the labels from before."""
    monkeypatch.setattr(
        "pixlabel.parts.encoders.textons.kmeans", lambda points, count, seed: kmeans(points, count, seed=9)
    )
    return labels_in(tmp_path / "results/one/labels")


def assert_new_labels_of_the_model(folder, before):
    model, published = load(folder / "results/one/model.h5"), labels_in(folder / "results/one/labels")
    assert published != before
    assert published == {name: model.label(folder / "images" / name).tolist() for name in published}
    assert published.items() <= labels_in(folder / "results/one/new/labels").items()


@pytest.mark.parametrize("step", ["survey", "vocabulary"])
def test_after_a_forced_step_the_labels_are_the_new_models(step, upgraded, tmp_path):
    build(CONFIG, is_forced=lambda task: task.step == step)
    assert_new_labels_of_the_model(tmp_path, upgraded)
    assert build(CONFIG) == []


def test_a_lost_part_takes_along_all_that_was_made_with_it(upgraded, tmp_path):
    next(tmp_path.glob("results/cache/vocabulary/*/part.h5")).unlink()
    assert "features" not in {task.step for task in build(CONFIG)}
    assert_new_labels_of_the_model(tmp_path, upgraded)


def test_a_part_that_was_fitted_behind_the_plans_back_is_noticed(built, upgraded, tmp_path):
    by_step = {task.step: task for task in built}
    finish([by_step["vocabulary"]])
    with pytest.raises(InputError, match="fitted anew"):
        finish([by_step["export"]])
    build(CONFIG)
    assert_new_labels_of_the_model(tmp_path, upgraded)


def test_a_forced_step_makes_its_per_image_files_again(tmp_path):
    def files():
        return {
            (file, file.stat().st_ino, file.stat().st_mtime_ns)
            for file in tmp_path.glob("results/cache/features/images-*/*.h5")
        }

    before = files()
    finish(pending(CONFIG, is_forced=lambda task: task.step == "features"))
    assert len(files()) == len(before) > 0
    assert not files() & before


def test_files_that_a_job_finds_done_keep_their_time(built):
    def indices(tasks):
        return [Index.read(task.folder) for task in tasks if task.step == "features"]

    saved = sum(index.seconds - index.cpu_seconds for index in indices(build(CONFIG | {"shards": 3})))
    assert 0 < saved <= sum(index.seconds for index in indices(built))
