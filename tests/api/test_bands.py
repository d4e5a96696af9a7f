"""Measurements of any depth and any number of bands, from training to labels."""

import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pixlabel
from pixlabel.core import tiling
from pixlabel.core.grid import VOID
from pixlabel.parts.classifiers import filter_samples
from pixlabel.parts.classifiers.band_filters import BandFilters
from reading.drawn_maps import save_map
from support import QUICK, quick_keys, scene

pytestmark = pytest.mark.usefixtures("here")
ALL_BANDS = ["quick", "combined", "dinov2"]


def discs(seed, side=64):
    rows, columns = np.indices((side, side)) * 64 / side
    centres = np.random.default_rng(seed).uniform(8, 56, (4, 2))
    return np.any([np.hypot(rows - y, columns - x) < 7 for y, x in centres], axis=0).astype(np.uint8)


def measured(seed, bands=1, telling=0, side=64):
    """Only one band shows the discs."""
    values = np.random.default_rng(seed).normal(1000, 30, (side, side, bands))
    values[..., telling] += 400.0 * discs(seed, side)
    return values.astype(np.uint16)


def trained(images, method="quick", **keys):
    return pixlabel.train(
        images, [discs(seed) for seed in range(len(images))], method, **QUICK[method] | keys
    )


def iou(labels, truth):
    return ((labels == 1) & (truth == 1)).sum() / ((labels == 1) | (truth == 1)).sum()


@pytest.mark.parametrize("method", ALL_BANDS)
def test_a_dim_band_beside_bright_ones_is_seen(method, tmp_path):
    def image(seed):
        noise = np.random.default_rng(seed + 50).uniform(0, 60_000, (64, 64, 3))
        return np.dstack([noise, measured(seed) // 40]).astype(np.uint16)  # the view shows the first three

    quick_keys(method, tmp_path)
    assert iou(trained(list(map(image, range(4))), method).label(image(9)), discs(9)) > 0.9


def test_200_bands():
    def image(seed):
        spectra = 1000 + 40 * np.sin(np.arange(200) / np.array([[20], [23]]))
        return (spectra[discs(seed)] + np.random.default_rng(seed).normal(0, 40, (64, 64, 200))).astype("f")

    model = trained([image(0)], axes="YXC")
    assert iou(model.label(image(9)), discs(9)) > 0.9


@pytest.mark.parametrize("normalise", ["once", "image"])
def test_a_speck_changes_next_to_nothing(normalise):
    images = [measured(seed) for seed in range(5)]
    calm = trained(images[:4], normalise=normalise).label(images[4])
    images[1][:3, :3] = images[4][:3, :3] = 65535
    assert (trained(images[:4], normalise=normalise).label(images[4]) == calm).mean() > 0.99


@pytest.fixture(scope="module")
def untouched():
    model = pixlabel.train(
        [three_classes(seed) for seed in (0, 1)], [scene(seed)[1] for seed in (0, 1)], "quick"
    )
    return model.label(three_classes(2))


def three_classes(seed):
    image = scene(seed)[0].astype(float)
    image = np.dstack([image, image.mean(axis=2), image[::-1, :, 0]]) + 0.25
    image[:5], image[:, -7:] = np.nan, np.nan
    return image


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(
    gains=st.lists(st.floats(1, 60), min_size=5, max_size=5),
    offsets=st.lists(st.floats(10, 10_000), min_size=5, max_size=5),
    stored=st.sampled_from(
        [
            *(("uint16", 1, nodata) for nodata in (0, 65535)),
            *(("int16", 1, nodata) for nodata in (-32768, -9999)),
            *(("float32", 1e-5, nodata) for nodata in (np.nan, -3.4e38, 0)),
            ("int32", 1000, -1),
            ("float64", 1e9, 1e30),
        ]
    ),
)
def test_gain_offset_type_and_nodata_leave_the_labels(untouched, gains, offsets, stored):
    dtype, unit, nodata = stored

    def file(seed):
        values = np.nan_to_num((three_classes(seed) * gains + offsets) * unit, nan=nodata)
        return save_map(f"{seed}.tif", values.astype(dtype), nodata=nodata)

    labels = pixlabel.train([file(0), file(1)], [scene(seed)[1] for seed in (0, 1)], "quick").label(file(2))
    assert np.array_equal(labels == VOID, np.isnan(three_classes(2)[..., 0]))
    assert (labels == untouched).mean() > 0.985


@pytest.mark.parametrize(
    "change", [lambda x: x // 4, lambda x: x + 900, lambda x: x * 16, lambda x: x / 4095]
)
def test_exposure_does_not_matter_where_it_meant_nothing(change, caplog):
    model = trained([measured(seed) for seed in range(3)])
    assert model.reading.normalisation.per_image
    assert (model.label(change(measured(9))) == model.label(measured(9))).mean() > 0.995
    assert not caplog.messages


def test_a_noisier_image_is_no_empty_field():
    model = trained([measured(seed) for seed in range(3)])
    dim = (measured(9) - 1000.0) / 4 + np.random.default_rng(1).normal(0, 13, (64, 64, 1))
    assert iou(model.label(dim), discs(9)) > 0.85


def test_an_empty_field_stays_empty():
    model = trained([measured(seed) for seed in range(3)])
    assert model.label(measured(9, bands=2)[..., 1]).mean() < 0.01


def test_brightness_that_tells_the_classes_is_kept_and_a_stranger_is_named(caplog):
    def image(seed, level):
        return np.random.default_rng(seed).normal(level, 30, (40, 40)).astype(np.uint16)

    levels = (1000, 2000, 1000, 2000)
    masks = [np.full((40, 40), level // 2000, np.uint8) for level in levels]
    model = pixlabel.train([image(*each) for each in enumerate(levels)], masks, "quick")
    assert not model.reading.normalisation.per_image
    assert model.label(image(9, 2000)).all() and not caplog.messages
    tifffile.imwrite("dark.tif", image(9, 300))
    model.label("dark.tif")
    assert "dark.tif runs from 2" in caplog.text


def test_an_image_without_data_is_named(caplog):
    assert (trained([measured(0)]).label(np.full((9, 9), np.nan)) == VOID).all()
    assert "has no pixel with data" in caplog.text


def test_a_grey_file_for_a_colour_model_is_named(caplog):
    model = pixlabel.train(*zip(*map(scene, range(3)), strict=True), "quick")
    model.label(scene(9)[0])
    assert not caplog.messages
    tifffile.imwrite("grey.tif", scene(9)[0][..., 1])
    model.label("grey.tif")
    assert "grey.tif is grey, but the training images were in colour" in caplog.text


@pytest.mark.parametrize("bands", [1, 3, 6, 9])
def test_other_band_counts_are_refused(bands):
    with pytest.raises(pixlabel.InputError, match=f"has {bands} bands?, but the model learnt from 8"):
        trained([measured(0, 8)]).label(measured(1, bands))


def test_another_pixel_size_is_resampled(caplog):
    """Only their size tells the two kinds of squares apart."""

    def squares(zoom):
        kinds = np.zeros((96, 96), np.uint8)
        kinds[8:14, 8:14] = kinds[70:76, 20:26] = kinds[20:26, 70:76] = 1
        kinds[40:58, 40:58] = kinds[70:88, 70:88] = 2
        image = (kinds > 0) * 400 + np.random.default_rng(zoom).normal(1000, 20, kinds.shape)
        image, kinds = (np.kron(each, np.ones((zoom, zoom), np.uint8)) for each in (image, kinds))
        options = {"imagej": True, "resolution": (zoom, zoom), "metadata": {"unit": "um"}}
        tifffile.imwrite(f"{zoom}.tif", image.astype(np.uint16), **options)
        return f"{zoom}.tif", kinds

    model = pixlabel.train(*zip(squares(1)), "quick")
    file, kinds = squares(3)
    assert iou(model.label(file), kinds) > 0.8 > 0.3 > iou(model.label(tifffile.imread(file)), kinds)
    assert "3.tif has pixels of 0.333 µm, but the training images had 1 µm. It was resampled." in caplog.text


def test_in_a_large_image_only_the_surroundings_of_marks_are_filtered(monkeypatch):
    monkeypatch.setattr(filter_samples, "LARGE_IMAGE", 100_000)
    monkeypatch.setattr(filter_samples, "BLOCK", 100)
    monkeypatch.setattr(tiling, "TILE_SIDE", 400)
    image, truth = scene(0, (700, 600))
    marks = np.full_like(truth, VOID)
    for place in (np.s_[130:190, 240:270], np.s_[520:580, 440:470]):
        marks[place] = truth[place]
    windows, filtered = [], BandFilters.__call__
    monkeypatch.setattr(BandFilters, "__call__", lambda *given: windows.append(given[2]) or filtered(*given))
    model = pixlabel.train([image], [marks], "quick", VOID)
    assert 0 < sum(np.prod(window.shape) for window in windows) < truth.size / 10
    for window in windows:
        marks[window.slices()] = VOID
    assert (marks == VOID).all()
    assert (model.label(image) == truth).mean() > 0.9
