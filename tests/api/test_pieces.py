"""Images beyond the size at which they are cut into pieces, which is small here."""

import json
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from scipy.ndimage import minimum_filter

import pixlabel
from pixlabel.api.batch import label_batch
from pixlabel.api.labelling import Labelling
from pixlabel.api.output_folder import Outputs
from pixlabel.config.dataset import Dataset
from pixlabel.core import pieces
from pixlabel.core.grid import VOID, Window
from pixlabel.datasets.survey import survey
from pixlabel.io.label_files import read_labels
from support import QUICK, build, configuration, read, rods_and_plates, scene, write_dataset

IMAGE, LABELS = scene(50, (300, 700))


@pytest.fixture
def cut(monkeypatch, tmp_path):
    def lower_the_limits():
        for name, value in {"LARGE_PLANE": 20_000, "SIDE": 256, "VOLUME_SIDE": 256, "DEPTH": 8}.items():
            monkeypatch.setattr(pieces, name, value)
        monkeypatch.setattr("pixlabel.io.rasters.overview.LARGE_PLANE", 20_000)
        monkeypatch.setattr("pixlabel.io.rasters.overview.PATCH", 64)
        monkeypatch.setattr("pixlabel.pipeline.planning.new_images.PIXELS_IN_SHARE", 80_000)
        for module in ("datasets.cutting", "io.label_files", "io.label_tiffs"):
            monkeypatch.setattr(f"pixlabel.{module}.MOST_PIXELS", 20_000)

    monkeypatch.chdir(tmp_path)
    return lower_the_limits


@cache
def trained(method, scale=1):
    return pixlabel.train(*zip(*map(scene, range(4)), strict=True), method, scale=scale, **QUICK[method])


@pytest.mark.parametrize("seed", range(30))
def test_pieces_cover_a_stack_once_and_never_join_parts_of_two_volumes(seed, cut):
    cut()
    rng = np.random.default_rng(seed)
    frames, slices, *shape = rng.integers(1, (4, 20, 40 * (1 + seed % 9), 600)).tolist()
    covered = np.zeros((frames * slices, *shape), int)
    for piece in pieces.pieces(shape, frames, slices, rng.choice([0.3, 1, 2]), rng.choice([0, 2, 8])):
        covered[piece.slices()] += 1
        first, last = piece.planes[0], piece.planes[-1]
        assert first // slices == last // slices or first % slices == (last + 1) % slices == 0
    assert (covered == 1).all()


@pytest.mark.parametrize(  # a prior sees a large image only in samples
    ("method", "scale", "least"),
    [("quick", 1, 1), ("quick", 0.6, 0.99), ("quick", 2, 0.999), ("local_global", 1, 0.98)],
)
def test_pieces_give_the_labels_of_the_whole(method, scale, least, cut):
    model, wide = trained(method, scale), np.tile(IMAGE[:120], (1, 2, 1))
    whole = model.label(wide)
    cut()
    assert len(Labelling(model, model.open(wide)).pieces) > 4
    assert (model.label(wide) == whole).mean() >= least


def test_blocks_give_the_labels_of_the_whole_volume(cut):
    model = pixlabel.train(*zip(rods_and_plates(0), strict=True), "quick", axes="ZYX")
    volume = rods_and_plates(1, (40, 24, 300))[0]
    whole = model.label(volume)
    cut()
    assert len(Labelling(model, model.open(volume)).pieces) == 10
    np.testing.assert_array_equal(model.label(volume), whole)


def test_a_killed_batch_keeps_its_pieces_and_ends_with_the_files_of_the_whole(cut, monkeypatch):
    model, label, labelled = trained("quick"), Labelling.label, []
    tifffile.imwrite("a.tif", IMAGE, tile=(64, 64), compression="zlib")

    def run(folder):
        label_batch(model, "model", {"a": "a.tif"}, Outputs(Path(folder), True, True, "tif", objects=True))
        with h5py.File(f"{folder}/probabilities/a.h5") as file:
            arrays = [file["probabilities"][...].argmax(axis=2), read_labels(f"{folder}/labels/a.tif")]
        arrays += [read_labels(f"{folder}/objects/a.tif"), read(f"{folder}/overlays/a.png")]
        return [array.tobytes() for array in arrays], Path(folder, "objects.csv").read_bytes()

    def until_killed(self, piece, keep):
        labelled.append(piece)
        if len(labelled) == 4:
            raise KeyboardInterrupt
        return label(self, piece, keep)

    whole = run("whole")
    cut()
    monkeypatch.setattr(Labelling, "label", until_killed)
    with pytest.raises(KeyboardInterrupt):
        run("out")
    assert run("out") == whole
    assert len(labelled) == 6 + 1 and not list(Path("out").glob("*/pieces-*"))
    with tifffile.TiffFile("out/labels/a.tif") as file:
        assert file.pages.first.is_tiled and file.is_bigtiff


def test_the_workflow_shares_a_large_image_among_jobs(cut, tmp_path):
    write_dataset(tmp_path, 4)
    tifffile.imwrite("large.tif", IMAGE)
    cut()
    config = configuration("quick", label=["large.tif", "images/000.png"], objects=True)
    steps = [task.step for task in build(config)]
    assert (steps.count("pieces"), steps.count("label")) == (3, 2)
    assert len(list(Path("results/cache/pieces").glob("*/pieces/*/*.h5"))) == 6
    model = pixlabel.load("results/one/model.h5")
    np.testing.assert_array_equal(read_labels("results/one/new/labels/large.tif"), model.label(IMAGE))
    np.testing.assert_array_equal(read_labels("results/one/new/objects/large.tif"), model.objects(IMAGE))
    rows = Path("results/one/new/objects.csv").read_text().splitlines()
    assert len(rows) == 1 + model.objects(IMAGE).max() + model.objects("images/000.png").max()


@pytest.mark.parametrize("mask", ["mask.tif", "mask.geojson"])
def test_training_reads_only_the_pieces_that_hold_labels(mask, cut):
    sparse, squares = np.full_like(LABELS, VOID), []
    first = [
        np.argwhere(minimum_filter(LABELS[:250, :250] == label, 9, mode="constant"))[0]
        for label in np.unique(LABELS)
    ]
    for top, left in (*np.array(first).tolist(), (262, 540), (280, 560)):
        sparse[Window(top, left, top + 4, left + 4).slices()] = label = int(LABELS[top + 2, left + 2])
        ring = [(left, top), (left + 4, top), (left + 4, top + 4), (left, top + 4), (left, top)]
        shape = {"type": "Polygon", "coordinates": [ring]}
        squares.append({"type": "Feature", "properties": {"class": label}, "geometry": shape})
    tifffile.imwrite("a.tif", IMAGE, tile=(64, 64))
    tifffile.imwrite("mask.tif", sparse, tile=(64, 64))
    Path("mask.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": squares}))
    cut()
    found = survey(Dataset(images="a.tif", masks=mask, void=[VOID]), Path("truth"))
    assert [(sample.name, sample.split) for sample in found.samples] == [
        ("a/y0_x0", "train"),
        ("a/y256_x512", "train"),
    ]
    np.testing.assert_array_equal(read_labels(found.samples[1].truth_file("truth")), sparse[256:, 512:])
    assert (pixlabel.train("a.tif", mask, "quick", void=[VOID]).label(IMAGE) == LABELS).mean() > 0.8
