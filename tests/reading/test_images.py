import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from pixlabel.core.errors import InputError
from pixlabel.io.decoding import opened
from pixlabel.io.images import read_image
from pixlabel.io.one_scale import common_scale, eight_bits
from pixlabel.io.reading import Reading
from pixlabel.io.sources import InMemory
from reading.drawn_sets import BANDS, paletted, photo, refusal, run, save

RGB = photo("any")
GREY = RGB[..., 0]
PLAIN = Reading()


@pytest.mark.parametrize("file", ["a.png", "a.PNG", "a.bmp", "a.Tif", "a.tiff", "a.webp", "a.JPG", "a.jpeg"])
def test_every_format_is_read(file):
    save(f"images/{file}", RGB, lossless=True)
    save("masks/a.png", BANDS)
    image = read_image(run().samples[0].image, PLAIN)
    assert np.array_equal(image, Image.open(f"images/{file}"))
    assert image.flags.c_contiguous and image.flags.writeable


@pytest.mark.parametrize(
    "mode, suffix",
    [(mode, suffix) for mode in ("1", "L", "LA", "RGBA", "P") for suffix in ("png", "tif")]
    + [("CMYK", "tif"), ("CMYK", "jpg"), ("YCbCr", "tif")],
)
def test_other_modes_equal_their_rgb_form(mode, suffix):
    picture = Image.fromarray(RGB).convert(mode)
    if "A" in mode:
        picture.putalpha(Image.fromarray(GREY | 1))
    path = save(f"a.{suffix}", picture, **({"compression": "tiff_lzw"} if suffix == "tif" else {}))
    rounding = 2 if mode == "YCbCr" else 0  # libtiff and Pillow convert it each in their own way
    assert np.abs(read_image(path, PLAIN).astype(int) - Image.open(path).convert("RGB")).max() <= rounding


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation_is_followed(orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    for picture in (Image.fromarray(RGB), *([] if suffix == "jpg" else [paletted(BANDS, RGB[0, :3])])):
        # Pillow itself misreads a turned palette TIFF that is not compressed.
        path = save(f"a.{suffix}", picture, exif=exif, compression="tiff_lzw")
        assert np.array_equal(
            read_image(path, PLAIN), ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        )


@pytest.mark.parametrize("pixels", [RGB // 4, RGB, GREY], ids=["dark", "colour", "grey"])
@pytest.mark.parametrize("form", ["png", "tif", "float", "float255"])
def test_a_widened_picture_gives_the_same_pixels(pixels, form):
    deep = {"float": pixels / np.float32(255), "float255": pixels.astype(np.float32)}.get(
        form, pixels * np.uint16(257)
    )
    save("masks/a.png", BANDS)
    Path("images").mkdir()
    if form == "png":
        cv2.imwrite("images/a.png", deep[..., ::-1] if deep.ndim == 3 else deep)
    else:
        tifffile.imwrite("images/a.tif", deep, photometric="rgb" if deep.ndim == 3 else None)
    found, expected = run(), read_image(pixels, PLAIN)
    for reading in (found.reading, PLAIN):
        assert np.array_equal(read_image(found.samples[0].image, reading), expected)
        assert np.array_equal(read_image(InMemory(deep), reading), expected)


def test_a_hot_pixel_does_not_move_the_range():
    bright = GREY * np.uint16(15)
    save("masks/a.png", BANDS)
    save("images/a.png", bright)
    bright[0, 0] = 65535
    save("images/a.png", bright)
    assert run().reading.normalisation.white == pytest.approx([255 * 15], rel=0.06)


def test_a_brighter_image_is_not_clipped(caplog):
    ramp = np.arange(0, 12000, 100, dtype=np.uint16)[None]
    levels = read_image(InMemory(ramp), Reading(white=4095))[0, :, 0].astype(int)
    assert (np.diff(levels) >= 0).all()
    assert len(set(levels[ramp[0] > 4095])) > 30
    assert "beyond the training images' range" in caplog.text


@settings(max_examples=50)
@given(st.lists(st.floats(allow_nan=False, width=32), min_size=2, max_size=30))
def test_scaling_keeps_order(values):
    levels, _ = eight_bits(np.sort(np.array(values, np.float32))[None, :, None], 0, 100)
    assert (np.diff(levels.ravel().astype(int)) >= 0).all()


@pytest.mark.parametrize("low, high", [(-1000, 1800), (30000, 30900), (0, 0.002), (-1, 1), (-80, -5), (0, 0)])
def test_the_scale_holds_any_range_and_uses_much_of_it(low, high):
    black, white = common_scale([(low, high)])
    assert black <= low <= high <= white and black < white
    assert high == low or (high - low) / (white - black) > 0.4


def test_floats_of_another_scale_are_refused():
    with pytest.raises(InputError, match="values up to 1, but the training images go to 4095"):
        read_image(InMemory(GREY / 255), Reading(white=4095))


@pytest.mark.parametrize("layout", ["samples", "planes", "pages"])
@pytest.mark.parametrize("count", [2, 4, 5])
def test_a_model_of_pictures_needs_channels_for_other_bands(layout, count):
    bands = np.stack([np.roll(GREY, shift) for shift in range(count)], axis=-1)
    planar = {"samples": "contig", "planes": "separate", "pages": None}[layout]
    stored = bands if layout == "samples" else np.moveaxis(bands, -1, 0)
    tifffile.imwrite("a.tif", stored, photometric="minisblack", planarconfig=planar)
    with pytest.raises(InputError, match=rf"a.tif (has|holds) {count} (bands|pages).*channels"):
        read_image("a.tif", PLAIN)
    reading = Reading(channels=(count - 1, 0, 1))
    assert np.array_equal(read_image("a.tif", reading), bands[..., reading.channels])
    assert np.array_equal(read_image(InMemory(bands), reading), bands[..., reading.channels])
    assert np.array_equal(read_image("a.tif", Reading(channels=(1,))), bands[..., [1, 1, 1]])
    with pytest.raises(InputError, match="asks for band 7"):
        read_image("a.tif", Reading(channels=(7,)))


def test_an_unmarked_fourth_band_is_not_alpha():
    tifffile.imwrite("a.tif", np.dstack([RGB, GREY]), photometric="rgb", extrasamples=["unspecified"])
    with pytest.raises(InputError, match="4 bands"):
        read_image("a.tif", PLAIN)


def test_arrays():
    assert np.array_equal(read_image(np.dstack([RGB, GREY | 1]), PLAIN), RGB)
    assert np.array_equal(read_image(RGB.astype(np.int64), PLAIN), RGB)
    for wrong in (RGB.transpose(2, 0, 1), RGB[None], RGB[:0], np.dstack([RGB, GREY]).astype(np.uint16)):
        with pytest.raises(InputError, match="The array has"):
            read_image(wrong, PLAIN)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (5, 3)])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_tiny_and_flat_images(shape, suffix):
    assert np.array_equal(
        read_image(save(f"a.{suffix}", np.full(shape, 9, np.uint8)), PLAIN), np.full((*shape, 3), 9)
    )


def test_100_megapixels_are_within_the_limit():
    path = save("a.png", Image.new("1", (10_000, 10_000)), compress_level=1)
    with opened(path) as picture:
        assert picture.size == (10_000, 10_000)


def test_the_size_limit_is_checked_from_the_header():
    content = bytearray(Path(save("a.png")).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 50_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match=r"a\.png is 60000×50000, past the limit of 400 megapixels"):
        read_image(save("a.png", bytes(content)), PLAIN)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_truncated_and_empty_files_are_named(suffix, kept):
    content = Path(save(f"images/a.{suffix}")).read_bytes()
    save(f"images/a.{suffix}", content[: int(kept * len(content))])
    save("masks/a.png", BANDS)
    assert refusal().startswith(f"images/a.{suffix} " + ("cannot be read" if kept else "is empty"))
