"""However a picture is stored, the same values come out, and no more is read than is asked for."""

import tracemalloc
from itertools import permutations
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import rasterio.shutil
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Box, Window
from pixlabel.datasets.masks.files import mask_in_memory
from pixlabel.datasets.masks.mask import UNMARKED
from pixlabel.evaluate.paired_masks import paired_masks
from pixlabel.io.bands import Bands
from pixlabel.io.images import OpenImage, read_image
from pixlabel.io.rasters.opening import open_raster
from pixlabel.io.reading import Reading
from pixlabel.io.sources import InMemory
from reading.drawn_maps import save_map
from reading.drawn_sets import BANDS, SHAPE, paletted, photo, refusal, run, save, truths

RGB = photo("any")
GREY = RGB[..., 0]
CUBE = np.random.default_rng(0).integers(1, 9000, (*SHAPE, 7)).astype(np.uint16)
PLANES = np.moveaxis(CUBE, 2, 0)
RAMP = np.arange(256, dtype=np.uint16) * 257
BORDER = np.pad(np.ones((20, 26), bool), ((4, 0), (0, 6)))


def matlab_7_3(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["cube"] = CUBE.T


CUBES = {
    "samples.tif": lambda path: tifffile.imwrite(path, CUBE, photometric="minisblack", planarconfig="contig"),
    "planes.tif": lambda path: tifffile.imwrite(
        path, PLANES, photometric="minisblack", planarconfig="separate", compression="zlib", tile=(16, 16)
    ),
    "big_endian.tif": lambda path: tifffile.imwrite(path, PLANES, byteorder=">", metadata={"axes": "CYX"}),
    "fiji.tif": lambda path: tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "CYX"}),
    "a.ome.tif": lambda path: tifffile.imwrite(
        path, PLANES, metadata={"axes": "CYX"}, compression="lzw", rowsperstrip=5
    ),
    "map.tif": lambda path: save_map(path, CUBE),
    "a.jp2": lambda path: save_map(path, CUBE, driver="JP2OpenJPEG", reversible="yes", quality=100),
    "a.img": lambda path: save_map(path, CUBE, driver="ENVI"),
    "a.hdr": lambda path: save_map(path.removesuffix(".hdr"), CUBE, driver="ENVI", interleave="bil"),
    "a.vrt": lambda path: rasterio.shutil.copy(save_map("part.tif", CUBE), path, driver="VRT"),
    "a.npy": lambda path: np.save(path, CUBE),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(CUBE)),
    "a.mat": lambda path: savemat(path, {"cube": CUBE, "wavelengths": np.arange(7)}),
    "new.mat": matlab_7_3,
}


@pytest.mark.parametrize("file", CUBES)
def test_a_cube_in_any_format_gives_any_window_and_trains(file):
    Path("images").mkdir()
    CUBES[file](f"images/{file}")
    raster = open_raster(f"images/{file}")
    assert (raster.geometry.shape, raster.bands, raster.pages) == (SHAPE, 7, 0)
    rng = np.random.default_rng(0)
    for _ in range(8):
        (top, bottom), (left, right) = (np.sort(rng.choice(side + 1, 2, replace=False)) for side in SHAPE)
        bands = rng.permutation(7)[: rng.integers(1, 8)].tolist()
        values = raster.read(Box.flat(Window(top, left, bottom, right)), bands).values
        assert np.array_equal(values, CUBE[top:bottom, left:right, bands])
    save("masks/labels.png", BANDS)
    assert run().reading.bands == 7


@pytest.mark.parametrize("axes", ["".join(order) for order in permutations("CYX")])
@pytest.mark.parametrize("suffix", ["npy", "tif"])
def test_axes_can_be_named(axes, suffix):
    stored = CUBE.transpose(["YXC".index(axis) for axis in axes])
    (np.save if suffix == "npy" else tifffile.imwrite)(f"a.{suffix}", stored)
    assert np.array_equal(open_raster(f"a.{suffix}", axes).whole().values, CUBE)


@pytest.mark.parametrize(
    ("axes", "planes"), [("ZYX", "is 7 slices"), ("TYX", "is 7 frames"), ("QYX", "holds 7 pages")]
)
def test_a_stack_is_not_taken_for_bands(axes, planes):
    save("masks/a.png", BANDS)
    tifffile.imwrite(save("images/a.tif"), PLANES, metadata={"axes": axes})
    assert planes in refusal()
    assert run(channels="2 5").reading.bands == 2
    assert run(axes="CYX").reading.bands == 7


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "tile": (256, 256)}], ids=["plain", "tiled"])
@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_one_band_of_many_takes_the_memory_of_few(planar, options):
    shape = (2000, 1000, 40) if planar == "contig" else (40, 2000, 1000)
    tifffile.imwrite(
        "a.tif", np.ones(shape, np.uint8), photometric="minisblack", planarconfig=planar, **options
    )
    tracemalloc.start()
    assert read_image("a.tif", Reading(channels=(17,))).shape == (2000, 1000, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 1000 * 40 / 4


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "palette", "colormap": np.array([0 * RAMP, 0 * RAMP, RAMP])},
        {"photometric": "palette", "colormap": np.array([RAMP[::-1]] * 3)},
        {"photometric": "miniswhite", "imagej": True},
        {"imagej": True, "colormap": np.random.default_rng(0).integers(0, 65535, (3, 256), np.uint16)},
    ],
    ids=["blue", "inverting", "fiji inverted", "fiji glasbey"],
)
def test_a_display_lut_is_not_data(options):
    tifffile.imwrite("a.tif", GREY, **options)
    assert np.array_equal(read_image("a.tif", Reading()), np.dstack([GREY] * 3))


@pytest.mark.parametrize("grey", [GREY, GREY * np.uint16(9)], ids=["8 bits", "16 bits"])
def test_a_turned_tiff_is_upright_at_every_depth(grey):
    tifffile.imwrite("a.tif", np.rot90(grey), extratags=[(274, "H", 1, 6)])
    assert np.array_equal(open_raster("a.tif").whole().values[..., 0], grey)


def with_thumbnail(path, first):
    with tifffile.TiffWriter(path) as tiff:
        for pixels in (RGB[::4, ::4], RGB)[:: 1 if first else -1]:
            tiff.write(pixels, subfiletype=int(pixels is not RGB), metadata=None)


def with_validity_mask(path, valid):
    with rasterio.open(save_map(path, RGB, photometric="rgb"), "r+") as file:
        file.write_mask(valid)


COLOUR = {
    "thumbnail first": lambda path: with_thumbnail(path, first=True),
    "overview": lambda path: with_thumbnail(path, first=False),
    "one directory": lambda path: tifffile.imwrite(
        path, np.moveaxis(RGB, 2, 0), imagej=True, metadata={"axes": "CYX"}, truncate=True
    ),
    "opencv alpha": lambda path: cv2.imwrite(path, np.dstack([RGB[..., ::-1], np.full_like(GREY, 255)])),
    "validity mask": lambda path: with_validity_mask(path, np.ones(SHAPE, bool)),
    "deep inks": lambda path: tifffile.imwrite(
        path, np.dstack([255 - RGB, 0 * GREY]) * np.uint16(257), photometric="separated"
    ),
    "big-endian jpeg": lambda path: tifffile.imwrite(
        path,
        RGB,
        byteorder=">",
        compression="jpeg",
        compressionargs={"lossless": True, "outcolorspace": "rgb"},
    ),
}


@pytest.mark.parametrize("form", COLOUR)
def test_every_colour_tiff_gives_the_picture(form):
    COLOUR[form]("a.tif")
    assert np.array_equal(read_image("a.tif", Reading()), RGB)


GAPS = {
    "zero": lambda: save_map("images/a.tif", CUBE * BORDER[..., None], nodata=0),
    "lowest float": lambda: save_map(
        "images/a.tif", np.where(BORDER, GREY / np.float32(7), np.finfo("f").min), nodata=np.finfo("f").min
    ),
    "nan": lambda: save("images/a.npy", np.where(BORDER[..., None], CUBE, np.nan)),
    "undeclared lowest": lambda: save("images/a.tif", np.where(BORDER, GREY, -3.4e38).astype(np.float32)),
    "undeclared -9999": lambda: save_map("images/a.tif", np.where(BORDER, GREY.astype(np.int16), -9999)),
    "alpha on a map": lambda: save_map("images/a.tif", np.dstack([RGB, BORDER * np.uint8(255)])),
    "infinite": lambda: save("images/a.tif", np.where(BORDER, GREY, np.inf).astype(np.float32)),
    "transparent": lambda: save("images/a.png", np.dstack([RGB, BORDER * np.uint8(255)])),
    "mask": lambda: with_validity_mask("images/a.tif", BORDER),
}


@pytest.mark.parametrize("form", GAPS)
def test_pixels_without_data_are_invalid_and_void(form):
    GAPS[form]()
    save("masks/a.png", BANDS)
    found = run()
    assert np.array_equal(OpenImage.of(found.samples[0].image, found.reading).plane(0).valid(), BORDER)
    assert np.array_equal(truths(found)["a"], np.where(BORDER, BANDS, VOID))


def test_a_fill_value_amid_lower_values_is_a_measurement():
    assert Bands.of(InMemory(np.array([[-10_500, -9999, 4]])), Reading()).valid().all()


def test_masked_arrays():
    image = InMemory(np.ma.masked_array(GREY, ~BORDER))
    assert np.array_equal(Bands.of(image, Reading()).valid(), BORDER)
    mask = mask_in_memory(InMemory(np.ma.masked_equal(BANDS, 2)))
    assert [value.number for value in mask.mask_values] == [UNMARKED, 0, 1]


def test_infrared_that_gdal_calls_alpha_is_a_band():
    save_map("images/a.tif", np.dstack([RGB, 100 * BANDS]))
    save("masks/a.png", BANDS)
    found = run()
    assert found.reading.bands == 4 and np.array_equal(truths(found)["a"], BANDS)
    assert OpenImage.of("images/a.tif", found.reading).plane(0).valid() is None


def test_an_empty_band_is_named_as_the_cause():
    save("images/a.npy", np.dstack([CUBE, np.full(SHAPE, np.nan)]))
    save("masks/a.png", BANDS)
    assert "If a band is empty" in refusal()


def test_a_colour_whose_one_band_is_the_nodata_value_is_valid():
    assert (
        Bands.of(save_map("a.tif", RGB * np.uint8([1, 0, 0]) | np.uint8([1, 0, 0]), nodata=0), Reading())
        .valid()
        .all()
    )


@pytest.mark.parametrize("file", ["a.nrrd", "a.oib", "a.ndpi", "a.nc"])
def test_a_format_that_is_not_read_is_named(file):
    save(f"images/{file}", b"0")
    save("masks/a.png", BANDS)
    assert "which pixlabel does not read" in refusal()


@pytest.mark.parametrize("file", ["a.jp2", "a.vrt", "a.npy", "a.mat", "map.tif", "planes.tif", "fiji.tif"])
def test_a_cut_file_is_named(file):
    Path("images").mkdir()
    CUBES[file](path := f"images/{file}")
    save(path, Path(path).read_bytes()[: Path(path).stat().st_size // 2])
    save("masks/labels.png", BANDS)
    assert path in refusal()


BOX = np.pad(np.full((8, 12), 255, np.uint8), ((8, 8), (10, 10)))
MASKS = {
    "lut.tif": lambda path: tifffile.imwrite(
        path, BOX, photometric="palette", colormap=np.array([RAMP[::-1]] * 3)
    ),
    "white_is_zero.tif": lambda path: tifffile.imwrite(path, BOX, photometric="miniswhite", imagej=True),
    "boolean.tif": lambda path: tifffile.imwrite(path, BOX > 0),
    "nearly_white.gif": lambda path: paletted(BOX // 255, [(0, 0, 0), (252, 254, 252)]).save(path),
    "nan.tif": lambda path: tifffile.imwrite(path, np.where(BORDER, BOX, np.nan).astype(np.float32)),
}


@pytest.mark.parametrize("file", MASKS)
@pytest.mark.parametrize("order", [1, -1], ids=["predicted", "true"])
def test_a_mask_in_any_form_scores_as_the_plain_one(file, order):
    MASKS[file](file)
    ((_, predicted, true),) = paired_masks(*[file, save("plain.png", BOX)][::order], ())[1]
    scored = BORDER if file == "nan.tif" else np.ones(SHAPE, bool)
    assert np.array_equal(true != VOID, scored)
    assert np.array_equal(predicted[scored], true[scored]) and np.array_equal(true == 1, BOX > 0)


@pytest.mark.parametrize(
    ("options", "metres"),
    [
        ({"imagej": True, "resolution": (2, 4), "metadata": {"unit": "micron"}}, (0.25e-6, 0.5e-6)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 3, "PhysicalSizeY": 3}}, (3e-6, 3e-6)),
        ({"resolution": (10_000, 10_000), "resolutionunit": "centimeter"}, (1e-6, 1e-6)),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),  # meant for a printer
        ({"imagej": True, "metadata": {"unit": "pixel"}}, None),
    ],
)
def test_pixel_sizes(options, metres):
    tifffile.imwrite("a.tif", GREY, **options)
    assert open_raster("a.tif").geometry.spacing == (metres and pytest.approx(metres))


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["u1", ">u2", "i2", "i4", "f4", "f8"]),
    st.sampled_from(["contig", "separate"]),
    st.sampled_from([{}, {"compression": "zlib", "rowsperstrip": 3}, {"tile": (16, 16)}]),
    st.tuples(st.integers(1, 40), st.integers(2, 40), st.integers(2, 9)),
)
def test_any_tiff_gives_what_was_written(dtype, planar, options, shape):
    values = np.random.default_rng(0).uniform(0, 200, shape).astype(dtype)
    stored = values if planar == "contig" else np.moveaxis(values, 2, 0)
    tifffile.imwrite("a.tif", stored, photometric="minisblack", planarconfig=planar, **options)
    assert np.array_equal(open_raster("a.tif").whole().values, values)


def test_a_matlab_file_of_two_pictures_names_them():
    savemat("a.mat", {"cube": CUBE, "truth": BANDS})
    with pytest.raises(InputError, match=r"a.mat holds 2 matrices \(cube, truth\)"):
        open_raster("a.mat")


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "tile": (16, 16)}], ids=["plain", "tiled"])
def test_many_planes_become_the_bands_of_any_window(options):
    cube = np.random.default_rng(0).integers(9999, size=(2, 40, 35, 50), dtype=np.uint16)
    tifffile.imwrite("a.tif", cube, metadata={"axes": "ZCYX"}, photometric="minisblack", **options)
    bands = list(range(39, 0, -2))
    values = open_raster("a.tif").read(Box(range(2), Window(3, 5, 30, 47)), bands).values
    assert np.array_equal(values, np.moveaxis(cube[:, bands, 3:30, 5:47], 1, -1).reshape(-1, 42, 20))
