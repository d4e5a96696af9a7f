"""Volumes and time-lapses: their formats, their masks, and what is never guessed."""

import sys
from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

import nibabel
import numpy as np
import pytest
import tifffile
import zarr
from pydicom import dcmread
from scipy import ndimage

from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Box
from pixlabel.datasets.inventory import find_images
from pixlabel.datasets.series import named_images
from pixlabel.io.bands import Bands
from pixlabel.io.label_files import read_labels, write_label_file
from pixlabel.io.label_values import LabelValues
from pixlabel.io.rasters.opening import open_raster
from pixlabel.io.sources import InMemory
from reading.drawn_sets import refusal, run, save, truths
from reading.drawn_stacks import STACK, STEPS, WRITERS, along, dicom_series, lif, nifti, ome_zarr

PLANES = along("TZYXC").reshape(10, 20, 24, 3)
VOLUME = STACK[0, :, 0]
LABELS = np.zeros(VOLUME.shape, np.uint8)
LABELS[:3, 2:9, 3:12], LABELS[2:, 11:19, 14:] = 1, 2


def reads_any_box(raster):
    rng = np.random.default_rng(0)
    for _ in range(12):
        box = Box.of(
            slice(*sorted(rng.choice(side + 1, 2, replace=False).tolist())) for side in PLANES.shape[:3]
        )
        bands = rng.permutation(3)[: rng.integers(1, 4)].tolist()
        values = raster.read(box, bands).values.reshape(*box.shape, -1)
        np.testing.assert_array_equal(values, PLANES[box.slices()][..., bands])
    return (raster.geometry.stack.frames, raster.geometry.stack.slices, raster.bands) == (2, 5, 3)


def steps_of(geometry):
    return dict(zip("TZYX", (geometry.stack.interval, *(1e6 * step for step in geometry.voxel)), strict=True))


@pytest.mark.parametrize("file", WRITERS)
def test_every_format_gives_its_axes_its_steps_and_any_box(file):
    WRITERS[file](file)
    assert reads_any_box(raster := open_raster(file))
    assert steps_of(raster.geometry) == pytest.approx(STEPS)


@pytest.mark.parametrize("axes", ["".join(order) for order in list(permutations("TZCYX"))[::7]])
def test_axes_can_be_named_in_any_order(axes):
    np.save("a.npy", np.ascontiguousarray(along(axes)))
    tifffile.imwrite("a.tif", along(axes), photometric="minisblack")
    zarr.create_array("a.zarr", data=along(axes))
    assert all(
        reads_any_box(open_raster(each, axes)) for each in ("a.npy", "a.tif", "a.zarr", InMemory(along(axes)))
    )


def test_nd2_is_read_by_its_loops_and_each_position_is_an_image(monkeypatch):
    """The library writes no files, so a stand-in answers as it does."""
    frames = np.stack([0 * STACK, STACK], axis=1).reshape(-1, *STACK.shape[2:])

    class File:
        sizes, dtype = {"T": 2, "P": 2, "Z": 5, "C": 3, "Y": 20, "X": 24}, STACK.dtype
        metadata = SimpleNamespace(
            channels=[SimpleNamespace(volume=SimpleNamespace(axesCalibrated=[True] * 3))]
        )
        experiment = (SimpleNamespace(type="TimeLoop", parameters=SimpleNamespace(periodMs=30_000)),)
        read_frame, voxel_size = staticmethod(frames.__getitem__), staticmethod(lambda: (0.25, 0.5, 2))
        __init__ = __enter__ = __exit__ = close = lambda *_: None

    monkeypatch.setitem(sys.modules, "nd2", SimpleNamespace(ND2File=File, __spec__=True))
    images = named_images(find_images([save("well.nd2", b"0")]))
    assert list(images) == ["well/position1", "well/position2"]
    assert reads_any_box(raster := open_raster(images["well/position2"]))
    assert steps_of(raster.geometry) == pytest.approx(STEPS)


def test_the_images_of_one_file_pair_with_masks_by_their_names():
    Path("images").mkdir()
    lif("images/day.lif", {"left": STACK[:1].copy(), "right": STACK[1:].copy()})
    save("masks/left.npy", LABELS)
    save("masks/right.npy", LABELS[::-1])
    found = truths(run())
    assert np.array_equal(found["day/right"], LABELS[::-1].reshape(-1, 24)) and len(found) == 2
    with pytest.raises(InputError, match="from: left, right"):
        open_raster("images/day.lif")


@pytest.mark.parametrize("ending", [".dcm", ""])
def test_a_dicom_series_is_one_volume_that_lies_where_its_nifti_mask_does(ending):
    dicom_series("images/patient", VOLUME, ending=ending)
    # The same grid as a converter writes it: rows backwards, and towards the right and the front.
    affine = np.array([[-0.8, 0, 0, -10], [0, 0.5, 0, -20 - 19 * 0.5], [0, 0, 3, 0], [0, 0, 0, 1]])
    nifti("masks/patient.nii.gz", LABELS[:, ::-1].T, affine)
    found = run()
    bands = Bands.of(found.samples[0].image, found.reading)
    assert bands.geometry.voxel == pytest.approx((3e-3, 0.5e-3, 0.8e-3))
    np.testing.assert_array_equal(
        bands.geometry.in_own_axes(bands.raster.whole().values.reshape(5, 20, 24)), 2.0 * VOLUME - 1000
    )
    np.testing.assert_array_equal(
        bands.geometry.in_own_axes(truths(found)["patient"].reshape(5, 20, 24)), LABELS
    )


def test_series_in_one_folder_are_told_apart_and_a_missing_slice_is_named():
    dicom_series("scans", VOLUME, series=1)
    dicom_series("scans", VOLUME[:4], series=2)
    images = named_images(find_images(["scans"]))
    assert {name: len(files) for name, files in images.items()} == {"scans_1": 5, "scans_2": 4}
    broken = [type(images["scans_1"])(set(images["scans_1"]) - {file}) for file in images["scans_1"]]
    with pytest.raises(InputError, match="uneven steps"):
        list(map(open_raster, broken))


@pytest.mark.parametrize(
    ("order", "signs"), list(product(permutations(range(3)), [(1, 1, 1), (-1, 1, -1), (1, -1, 1)]))
)
def test_a_scan_reads_alike_however_it_is_stored_and_its_labels_come_back_so(order, signs):
    steps = np.diag([1, 3, 1, 1.0])  # the coarse axis is the second
    upright = nibabel.Nifti1Image(VOLUME.T, steps)
    nibabel.save(upright, "upright.nii")
    nibabel.save(turned := upright.as_reoriented(np.column_stack([order, signs])), "turned.nii")
    raster = open_raster("turned.nii")
    assert (raster.geometry.stack.slices, raster.geometry.aspect) == (20, pytest.approx(3))
    np.testing.assert_array_equal(
        values := raster.whole().values[..., 0], open_raster("upright.nii").whole().values[..., 0]
    )
    legend = LabelValues.of(
        '{"classes": {"a": [4], "b": [9]}, "void": [], "by_index": false}', [(1, 2, 3)] * 2
    )
    write_label_file(Path("labels.nii.gz"), (values % 2).astype(np.uint8), legend, raster.geometry)
    written = nibabel.load("labels.nii.gz")
    np.testing.assert_array_equal(written.affine, turned.affine)
    np.testing.assert_array_equal(written.dataobj, np.asarray(turned.dataobj) % 2 * 5 + 4)
    np.testing.assert_array_equal(read_labels("labels.nii.gz"), values % 2)


MASKS = {
    "a.npy": lambda path: save(path, LABELS.T),
    "pages.tif": lambda path: tifffile.imwrite(path, LABELS, photometric="minisblack"),
    "channels.tif": lambda path: tifffile.imwrite(path, LABELS, imagej=True),
    "a.zarr": lambda path: ome_zarr(path, values=LABELS, axes="ZYX"),
    "careless.nii.gz": lambda path: nifti(path, LABELS.T),
}


@pytest.mark.parametrize("file", MASKS)
def test_a_mask_without_a_place_lies_as_its_scan_is_stored(file):
    nifti("images/a.nii.gz", (100 * LABELS + VOLUME % 7).T, np.diag([-1, -1, 1, 1.0]))
    Path("masks").mkdir()
    MASKS[file](f"masks/{file}")
    found = run()
    image = open_raster("images/a.nii.gz").whole().values[..., 0]
    np.testing.assert_array_equal(truths(found)["a"], image // 100)


def test_a_mask_that_points_elsewhere_is_refused():
    nifti("images/a.nii.gz", VOLUME.T, np.diag([2, 2, 2, 1.0]))
    nifti("masks/a.nii.gz", LABELS.T, np.diag([-2, 2, 2, 1.0]))
    assert "points another way" in refusal()


def test_a_fourth_axis_of_nifti_is_not_guessed_and_modalities_can_have_a_file_each():
    nifti("images/a.nii.gz", STACK[0].transpose(3, 2, 0, 1))
    nifti("masks/a.nii.gz", LABELS.T)
    assert "holds 3 pages" in refusal()
    assert run(axes="XYZC").reading.bands == 3
    for band in range(2):
        nifti(f"apart/a_000{band}.nii.gz", STACK[0, :, band].T)
    assert (run(images="apart").reading.bands, run(images="apart").samples[0].slices) == (2, 5)


def test_single_labelled_slices_leave_the_empty_ones_out():
    sparse = np.zeros_like(LABELS)
    sparse[[0, 3]] = LABELS[2]
    save("images/a.npy", VOLUME)
    save("masks/a.npy", sparse)
    found = run(axes="ZYX")
    assert [bool((plane == VOID).all()) for plane in truths(found)["a"].reshape(5, -1)] == [0, 1, 1, 0, 1]
    assert any("count as not labelled" in note for note in found.notes)
    save("masks/a.npy", LABELS * (np.arange(5) < 2)[:, None, None])
    assert VOID not in truths(run(axes="ZYX"))["a"]  # a compact object may end so
    save("masks/a.npy", (VOLUME[0] > 3000) * (np.arange(5) < 3)[:, None, None])
    assert (truths(run(axes="ZYX"))["a"] == VOID).mean() == 2 / 5


@pytest.mark.parametrize("every", [1, 4, 8])
def test_without_a_voxel_size_the_pixels_tell_how_coarse_the_slices_are(every):
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(64, 60, 60)), 5)[::every]
    save("images/a.npy", smooth.astype(np.float32))
    save("masks/a.npy", (smooth > 0).astype(np.uint8))
    assert run(axes="ZYX").reading.aspect == every


def test_a_volume_is_never_split():
    save("images/a.npy", VOLUME)
    save("masks/a.npy", LABELS)
    assert "a stack is never split" in refusal(axes="ZYX", split={"folds": 2})


@pytest.mark.parametrize(
    "file", ["fiji.tif", "a.nii", "a.nii.gz", "a.lif", "a.czi", "new.zarr/fine/c/0/0/0/0/0"]
)
def test_a_cut_stack_is_named(file):
    Path("images").mkdir()
    WRITERS[name := file.partition("/")[0]](f"images/{name}")
    save(path := f"images/{file}", Path(path).read_bytes()[: Path(path).stat().st_size // 2])
    save("masks/labels.npy", np.stack([LABELS] * 2))
    assert f"images/{name}" in refusal()


def test_a_slide_gives_its_finest_level_and_its_pixel_size():
    slide = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    with tifffile.TiffWriter("a.svs") as file:
        stated = {"description": "Aperio Image Library\n128x96|AppMag = 20|MPP = 0.4990", "metadata": None}
        file.write(slide, tile=(32, 32), compression="zlib", **stated)
        file.write(slide[::8, ::8], **stated)
        file.write(slide[::2, ::2], tile=(32, 32), **stated)
    raster = open_raster("a.svs")
    assert np.array_equal(raster.whole().values, slide) and raster.geometry.pixel_size == pytest.approx(
        0.499e-6
    )


def test_a_sheared_voxel_keeps_its_volume():
    affine = np.diag([0.5, 0.5, 1, 1])
    affine[1, 2] = 0.4
    nifti("a.nii", VOLUME.T, affine)
    assert np.prod(open_raster("a.nii").geometry.voxel) == pytest.approx(0.25e-9)


def test_a_mask_of_another_place_in_the_body_is_refused():
    nifti("images/a.nii.gz", VOLUME.T)
    nifti("masks/a.nii.gz", LABELS.T, nibabel.affines.from_matvec(np.eye(3), [0, 20, 0]))
    assert "lies 20 mm from its image" in refusal()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_mask_without_a_place_follows_the_instance_numbers(sign):
    dicom_series("images/a", VOLUME)
    files = sorted(Path("images/a").iterdir(), key=lambda file: sign * dcmread(file).ImagePositionPatient[2])
    for number, file in enumerate(files):
        (dataset := dcmread(file)).InstanceNumber = number
        dataset.save_as(file)
    save("masks/a.npy", (VOLUME[::sign] > 3000).astype(np.uint8))
    found = run()
    image = open_raster(found.samples[0].image).whole().values[..., 0]
    np.testing.assert_array_equal(truths(found)["a"], image > 5000)


def test_one_dicom_file_is_in_millimetres_and_its_frames_are_not_guessed():
    dicom_series("images/a", VOLUME)
    dataset = dcmread(file := str(next(Path("images/a").iterdir())))
    assert open_raster(file).geometry.unit[0] == "mm"
    dataset.NumberOfFrames, dataset.PixelData = 2, 2 * dataset.PixelData
    dataset.save_as(file)
    assert open_raster(file).pages == 2


def test_ome_zarr_keeps_its_translation_and_may_hold_its_mask():
    for name in "ab":
        ome_zarr(f"images/{name}.zarr", values=VOLUME, axes="ZYX")
        group = zarr.open_group(f"images/{name}.zarr")
        (multiscale,) = group.attrs["multiscales"]
        shift = {"type": "translation", "translation": [5, 100, 200]}
        multiscale["datasets"][0]["coordinateTransformations"].append(shift)
        group.attrs["multiscales"] = [multiscale]
        ome_zarr(f"images/{name}.zarr/labels/cells", values=LABELS * (name == "a"), axes="ZYX")
    found = run(masks="images/*.zarr/labels/cells")
    assert {name: bool(truth.any()) for name, truth in truths(found).items()} == {"a": True, "b": False}
    values = LabelValues.of(found.legend, found.colours)
    write_label_file(Path("out.zarr"), LABELS, values, open_raster("images/a.zarr").geometry)
    assert (
        zarr.open("out.zarr").attrs["multiscales"][0]["datasets"][0]["coordinateTransformations"][1] == shift
    )


@pytest.mark.parametrize(("trained_on", "time_lapse"), [("QYX", "TYX"), ("TYX", "ZYX")])
def test_remembered_axes_overrule_only_what_the_training_files_said(trained_on, time_lapse):
    def write(path, axes, values=VOLUME):
        stated = {"imagej": True, "metadata": {"axes": axes}} if "Q" not in axes else {}
        tifffile.imwrite(path, values, photometric="minisblack", **stated)
        return path

    reading = run(images=write("a.tif", trained_on), masks=write("m.tif", "ZYX", LABELS), axes="ZYX").reading
    files = write("t.tif", "TYX"), write("q.tif", "QYX"), write("flat.tif", "YX", VOLUME[0])
    assert [Bands.of(file, reading).geometry.stack.axes for file in files] == [time_lapse, "ZYX", "YX"]
