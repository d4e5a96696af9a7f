import csv

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage import measure

from pixlabel.api.object_files import write_objects
from pixlabel.core.grid import VOID, reader_of
from pixlabel.evaluate.objects import numbering
from pixlabel.evaluate.objects.matching import matches, object_scores
from pixlabel.evaluate.objects.numbering import Objects, numbers_of
from pixlabel.io.bands import Bands
from pixlabel.io.geometry import Geometry, Stack
from pixlabel.io.reading import Reading
from pixlabel.learn.rims import OBJECT, RIM, rims_of
from support import touching_discs

CLASSES = ("background", "cell", "=debris")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, value in {"SIDE": 24, "VOLUME_SIDE": 16, "DEPTH": 3}.items():
        monkeypatch.setattr(numbering, name, value)


def blobs(seed, shape, sigma):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return np.digitize(smooth / smooth.std(), (0.3, 1.1)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("frames", "slices"), [(1, 1), (1, 8), (3, 1), (2, 4)])
def test_blocks_give_the_numbers_of_the_whole(seed, frames, slices):
    labels = blobs(seed, (frames, slices, 50, 61), seed / 3)
    labels[..., :3, :3] = VOID
    expected, count = [], 0
    for volume in np.where(labels == VOID, 0, labels):
        own = measure.label(volume)
        expected.append(np.where(own, own + count, 0))
        count += own.max()
    found = numbers_of(Objects(CLASSES), labels, Geometry((50, 61), stack=Stack(frames, slices)))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(12))
def test_rims_give_back_objects_that_touch_whatever_the_blocks(seed, monkeypatch):
    true = touching_discs(seed, (90, 110))[1]
    true[np.bincount(true.ravel())[true] < 30] = 0  # slivers at the edge pass for specks
    labels = np.where(rims_of(true[None])[0], RIM, OBJECT * (true > 0)).astype(np.uint8)
    found = numbers_of(Objects((), 100), labels, Geometry(true.shape))
    assert object_scores(matches(true, found, true >= 0)[None])["f1"] > 0.97
    assert measure.label(true > 0).max() < 0.8 * found.max()
    monkeypatch.setattr(numbering, "SIDE", 1000)
    whole = numbers_of(Objects((), 100), labels, Geometry(true.shape))
    assert matches(whole, found, true >= 0).tolist() == [whole.max()] * 3


@pytest.mark.parametrize(("axes", "steps"), [("YX", (0.5, 0.5)), ("YX", (0.5, 0.25)), ("ZYX", (2, 0.5, 0.5))])
def test_rows_are_those_of_regionprops_on_the_whole(axes, steps, tmp_path):
    labels = blobs(0, (7, 50, 61)[-len(axes) :], 1.5)
    image = np.random.default_rng(1).integers(0, 999, (2, *labels.shape), np.uint16)
    stated = {"axes": f"C{axes}"} | {
        f"PhysicalSize{axis}": step for axis, step in zip(axes, steps, strict=True)
    }
    tifffile.imwrite(path := tmp_path / "a.ome.tif", image, metadata=stated)
    bands, files = Bands.of(str(path), Reading(bands=2)), (tmp_path / "numbers.tif", tmp_path / "rows.csv")
    write_objects(*files, "a", Objects(CLASSES), reader_of(labels.reshape(-1, 50, 61)), bands)
    numbers, rows = measure.label(labels), list(csv.DictReader(files[1].open(encoding="utf-8")))
    np.testing.assert_array_equal(tifffile.imread(files[0]), numbers)
    inner = np.pad(np.zeros(np.subtract(labels.shape, 2), bool), 1, constant_values=True)
    regions = measure.regionprops(numbers, np.moveaxis(image, 0, -1), spacing=steps)
    for row, region in zip(rows, regions, strict=True):
        expected = dict(zip(axes.lower(), np.divide(region.centroid, steps), strict=True))
        expected |= {"area" if axes == "YX" else "volume": region.area, "pixels": region.num_pixels}
        expected |= {"major_axis": region.axis_major_length, "diameter": region.equivalent_diameter_area}
        expected |= {"mean_0": region.intensity_mean[0], "mean_1": region.intensity_mean[1]}
        if steps == (0.5, 0.5):
            expected |= {"perimeter": region.perimeter, "solidity": region.solidity}
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-6)
        assert row["class"] == ("", "cell", "'=debris")[labels[*region.coords[0]]] and row["unit"] == "µm"
        assert row["touches_border"] == str(inner[*region.coords.T].any())


@pytest.mark.parametrize("seed", range(5))
def test_matches_are_the_pairs_that_overlap_by_half(seed):
    true = measure.label(blobs(seed, (60, 60), 2) > 0)
    found = measure.label(np.roll(true > 0, seed, axis=1) & (blobs(9, (60, 60), 2) < 2))
    overlaps = [
        ((true == one) & (found == other)).sum() / ((true == one) | (found == other)).sum()
        for one in range(1, true.max() + 1)
        for other in range(1, found.max() + 1)
    ]
    assert matches(true, found, true >= 0).tolist() == [
        true.max(),
        found.max(),
        sum(np.array(overlaps) >= 0.5),
    ]


def test_objects_in_void_count_neither_way_and_errors_of_count_do_not_cancel():
    true, found = np.array([[1, 1, 0, 0, 0, 0]]), np.array([[5, 5, 0, 2, 2, 2]])
    assert matches(true, found, np.arange(6)[None] < 4).tolist() == [1, 1, 1]
    scores = object_scores(np.array([(10, 12, 9), (10, 8, 7)]))
    assert (scores["f1"], scores["count_error"]) == (0.8, 0.2)
