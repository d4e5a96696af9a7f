"""What `pixlabel label` writes for maps and measurements, and that it can be trained on again."""

import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import tifffile
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import pixlabel as library
from pixlabel.datasets.masks.files import read_mask
from pixlabel.datasets.masks.legend import Legend
from pixlabel.io.rasters.opening import open_raster
from reading.drawn_maps import GRID, UTM, save_map, save_shapes
from support import ROOT, pixlabel, read, save, scene, write_configuration

INSIDE = np.pad(np.ones((44, 58), bool), ((4, 0), (0, 6)))
LEFT = np.arange(64) < 30


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """Five band files with two nodata values, and polygons in degrees."""
    folder, rng = tmp_path_factory.mktemp("map"), np.random.default_rng(0)
    for band in range(1, 6):
        dtype, nodata = ("float32", -99999) if band < 5 else ("int16", -32768)
        values = np.where(INSIDE, rng.normal(100 + 40 * LEFT * (band > 3), 4, INSIDE.shape), nodata)
        save_map(folder / f"scene/s_{band}0.tif", values.astype(dtype), nodata=nodata)
    boxes = [shapely.box(3, 0, 26, 20), shapely.box(5, 30, 20, 40), shapely.box(34, 8, 64, 40)]
    save_shapes(
        folder / "scene/cover.shp", boxes, "EPSG:4326", id=[7, 7, 300], label=["wood", "wood", "lake"]
    )
    bands = sorted(folder.glob("scene/*.tif"))
    pixlabel(folder, "train", *bands, "scene/cover.shp", "-o", "model.h5", "--method", "quick")
    pixlabel(folder, "label", "model.h5", "scene", "-o", "out", "--probabilities", "--overlays")
    return folder


def test_labels_lie_on_the_scene_with_the_users_codes_and_an_empty_border(mapped):
    with rasterio.open(mapped / "out/labels/s.tif") as file:
        assert (file.crs, file.transform, file.shape) == (UTM, GRID, INSIDE.shape)
        labels = file.read(1, masked=True)
    assert np.array_equal(~labels.mask, INSIDE)
    assert (labels == np.where(LEFT, 7, 300)).mean() > 0.97


def test_probabilities_lie_on_the_scene(mapped):
    with rasterio.open(mapped / "out/probabilities/s.tif") as file:
        assert (file.crs, file.transform, file.descriptions) == (UTM, GRID, ("wood", "lake"))
        np.testing.assert_allclose(file.read().sum(axis=0), np.where(INSIDE, 1, np.nan), atol=1e-5)


def test_areas_are_hectares_of_valid_pixels(mapped):
    areas = pd.read_csv(mapped / "out/areas.csv")
    assert (areas.pixels.sum(), set(areas.unit)) == (INSIDE.sum(), {"ha"})
    np.testing.assert_allclose(areas.area, areas.pixels * 0.01)


def test_scores_against_shapes_and_against_a_raster_of_codes(mapped):
    save_map(mapped / "truth.tif", np.broadcast_to(np.where(LEFT, 7, 300), INSIDE.shape).astype(np.int16))
    for truth in ("scene/cover.shp", "truth.tif"):
        (line,) = [
            line for line in pixlabel(mapped, "score", "out", truth).stdout.splitlines() if "Mean IoU" in line
        ]
        assert float(line.split()[2].rstrip("%")) > 95


def test_the_workflow_writes_the_same_map(mapped):
    experiment = {"dataset": "scene", "method": "quick", "label": "scene", "probabilities": True}
    dataset = {"images": "scene", "masks": "scene/cover.shp", "split": {"train": 1}}
    write_configuration(mapped, {"datasets": {"scene": dataset}, "experiments": {"one": experiment}})
    pixlabel(mapped, "run", "--cores", "1")
    for file in ("labels/s.tif", "probabilities/s.tif", "areas.csv"):
        assert (mapped / "results/one/new" / file).read_bytes() == (mapped / "out" / file).read_bytes()


def test_expanded_patterns_of_images_and_masks_are_refused(tmp_path):
    files = [tmp_path / folder / f"{name}.png" for folder in ("images", "masks") for name in "ab"]
    for file in files:
        save(file, scene(0)[1])
    assert "in quotes" in pixlabel(tmp_path, "train", *files, "-o", "model.h5", check=False).stderr


def test_a_pixel_size_gives_a_tiff_with_that_size_and_square_micrometres(tmp_path):
    image, truth = scene(0)
    tifffile.imwrite(tmp_path / "a.tif", image, imagej=True, resolution=(2, 4), metadata={"unit": "um"})
    library.train([image], [truth], "quick").save(tmp_path / "model.h5")
    pixlabel(tmp_path, "label", "model.h5", "a.tif", "-o", "out")
    assert open_raster(str(tmp_path / "out/labels/a.tif")).geometry.spacing == pytest.approx(
        (0.25e-6, 0.5e-6)
    )
    areas = pd.read_csv(tmp_path / "out/areas.csv")
    assert (areas.area.sum(), set(areas.unit)) == (pytest.approx(truth.size / 8), {"µm²"})
    pixlabel(tmp_path, "label", "model.h5", "a.tif", "-o", "out", "--format", "png")
    assert [path.name for path in (tmp_path / "out/labels").iterdir()] == ["a.png"]


def saved_again(path, editor):
    """Editors drop our legend. Some keep the palette, some reorder it, and some save plain colours."""
    with Image.open(path) as picture:
        again = {
            "kept": picture.copy(),
            "colours": picture.convert("RGB"),
            "reordered, with the legend": picture.remap_palette(range(255, -1, -1)),
            "reordered": picture.convert("RGB").quantize(8, dither=Image.Dither.NONE),
        }[editor]
        text = PngInfo()
        for key, value in picture.text.items() if "legend" in editor else ():
            text.add_itxt(key, value)
    again.save(path, pnginfo=text)


@pytest.mark.parametrize("editor", [None, "kept", "colours", "reordered", "reordered, with the legend"])
@pytest.mark.parametrize(("values", "void"), [((1, 2, 3), [0]), ((0, 255), []), ((10, 500, 70), [])])
def test_a_label_file_can_go_back_among_the_masks(values, void, editor, tmp_path):
    if editor and max(values) > 255:
        values = (10, 50, 70)  # no editor keeps 16 bits
    values = np.array(sorted(values), np.min_scalar_type(max(values)))
    for seed in range(2):
        image, truth = scene(seed, classes=len(values))
        save(tmp_path / f"images/{seed}.png", image)
    save(tmp_path / "masks/0.png", values[scene(0, classes=len(values))[1]])
    first = library.train(tmp_path / "images", tmp_path / "masks", "quick", void)
    first.save(tmp_path / "model.h5")
    pixlabel(tmp_path, "label", "model.h5", "images/1.png", "-o", "out")
    assert np.array_equal(read(tmp_path / "out/labels/1.png"), values[first.label(image)])
    shutil.copy(tmp_path / "out/labels/1.png", tmp_path / "masks")
    if editor:
        saved_again(tmp_path / "masks/1.png", editor)
    second = library.train(tmp_path / "images", tmp_path / "masks", "quick", void)
    assert second.classes == first.classes
    assert (second.label(image) == truth).mean() > 0.9


@pytest.mark.parametrize("keeps_legend", [True, False])
@pytest.mark.parametrize("largest", [30, 300])
def test_a_new_number_in_a_corrected_map_is_a_new_class(largest, keeps_legend, tmp_path):
    (image, truth), values = scene(0), np.array([10, 20, largest], np.uint16)
    images = [save_map(tmp_path / "a.tif", image), save_map(tmp_path / "b.tif", scene(1)[0])]
    library.train(images[:1], [values[truth]], "quick", void=0).save(tmp_path / "model.h5")
    pixlabel(tmp_path, "label", "model.h5", "b.tif", "-o", "out")
    with rasterio.open(tmp_path / "out/labels/b.tif", "r+") as file:
        file.write(np.where(LEFT, 40, file.read(1)), 1)
        if not keeps_legend:
            file.update_tags(TIFFTAG_DOCUMENTNAME="mine")
    model = library.train(images, [values[truth], tmp_path / "out/labels/b.tif"], "quick", void=0)
    assert sorted(map(int, model.classes)) == sorted([10, 20, 40, largest])
    corrected = read_mask(str(tmp_path / "out/labels/b.tif"))
    labels = corrected.translated(Legend.from_json(model.legend).table(corrected)[0])
    assert np.array_equal(
        np.array(model.classes, int)[labels], tifffile.imread(tmp_path / "out/labels/b.tif")
    )


@pytest.mark.parametrize("editor", [None, "kept", "colours"])
def test_a_label_file_of_format_1_can_too(editor, tmp_path):
    """It holds the indices 0 to 4 for the mask values 10 to 50."""
    (tmp_path / "masks").mkdir()
    indices = read(shutil.copy(ROOT / "tests/models/format1/labels.png", tmp_path / "masks/old.png"))
    if editor:
        saved_again(tmp_path / "masks/old.png", editor)
    others = np.arange(5, dtype=np.uint8).repeat(10)[:, None].repeat(50, axis=1)
    save(tmp_path / "masks/own.png", 10 * others + 10)
    for name, labels in {"old": indices, "own": others}.items():
        save(tmp_path / f"images/{name}.png", 50 * labels)
    model = library.train(tmp_path / "images", tmp_path / "masks", "quick", void=[0])
    assert model.classes == ["10", "20", "30", "40", "50"]
    assert (model.label(50 * indices) == indices).mean() > 0.95
