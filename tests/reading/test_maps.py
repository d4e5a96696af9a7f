"""Masks that lie on a map, and images of several files."""

import numpy as np
import pytest
import shapely
from rasterio import Affine

from pixlabel.core.grid import VOID
from pixlabel.io.geometry import Geometry, Place
from pixlabel.io.label_values import LabelValues
from pixlabel.io.places import CRS, row_areas
from pixlabel.io.rasters.opening import open_raster
from reading.drawn_maps import GRID, UTM, grid, save_map, save_shapes
from reading.drawn_sets import BANDS, SHAPE, photo, refusal, run, save, truths

RGB = photo("any")
BOXES = [shapely.box(2, 3, 12, 9), shapely.box(20, 10, 40, 20), shapely.box(4, 4, 6, 6)]
NAMES = ["wood", "wood", "pond"]


def boxes_drawn(wood=1, pond=0):
    expected = np.full(SHAPE, VOID)
    expected[3:9, 2:12] = expected[10:20, 20:] = wood
    expected[4:6, 4:6] = pond
    return expected


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857"])
@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson"])
def test_polygons_in_any_crs_land_on_their_pixels_and_the_rest_is_void(suffix, crs):
    save_map("images/scene.tif", RGB)
    found = run(masks=save_shapes(f"fields.{suffix}", BOXES[::-1], crs, cover=NAMES[::-1]))
    assert found.classes == ("pond", "wood")
    assert np.array_equal(truths(found)["scene"], boxes_drawn())


def test_a_feature_without_a_shape_is_reported(caplog):
    save_map("images/scene.tif", RGB)
    found = run(masks=save_shapes("a.geojson", [*BOXES, None], cover=[*NAMES, "pond"]))
    assert np.array_equal(truths(found)["scene"], boxes_drawn())
    assert "a.geojson: left out 1 feature without a readable shape" in caplog.text


def test_a_point_marks_one_pixel():
    save_map("images/scene.tif", RGB)
    points = shapely.points([(2.5, 3.2), (30.9, 20.1), (99, 99)])
    labels = truths(run(masks=save_shapes("masks/a.gpkg", points, "EPSG:4326", code=[5, 9, 9])))["scene"]
    assert np.argwhere(labels != VOID).tolist() == [[3, 2], [20, 30]]


def test_one_file_of_shapes_serves_every_scene_that_it_touches():
    for name, shift in {"west": 0, "east": 32, "far": 900}.items():
        save_map(f"images/{name}.tif", photo(name), grid(shift))
    labels = truths(run(masks=save_shapes("fields.shp", BOXES, cover=NAMES)))
    assert {name: int((each != VOID).sum()) for name, each in labels.items()} == {"west": 180, "east": 80}


def test_names_keep_the_codes_beside_them():
    save_map("images/scene.tif", RGB)
    found = run(masks=save_shapes("a.shp", BOXES, code=[3, 3, 40], cover=NAMES, year=[2001, 2002, 2002]))
    assert found.classes == ("wood", "pond")
    assert LabelValues.of(found.legend, found.colours).numbers == (3, 40)
    assert run(masks="a.shp", field="YEAR").classes == ("2001", "2002")


def test_a_field_of_numbers_and_words_gives_both_as_typed():
    save_map("images/scene.tif", RGB)
    assert run(masks=save_shapes("a.gpkg", BOXES, cover=["1", "2", "2a"])).classes == ("2a", "1", "2")


def test_a_study_area_in_another_layer_is_not_trained_on():
    save_map("images/scene.tif", RGB)
    save_shapes("a.gpkg", BOXES, layer="fields", name=NAMES)
    save_shapes("a.gpkg", shapely.points([(0.5, 0.5)]), layer="wells", name=["well"])
    assert run(masks="a.gpkg").classes == ("pond", "well", "wood")
    save_shapes("a.gpkg", [shapely.box(0, 0, 32, 24)], layer="area", name=["study"])
    assert "several layers with the field 'name'" in refusal(masks="a.gpkg")


def test_an_unclear_field_is_asked_for():
    save_map("images/scene.tif", RGB)
    save_shapes("a.shp", BOXES, cover=NAMES, year=[2001, 2002, 2002])
    assert "Name it with `field`, from: cover (wood" in refusal(masks="a.shp")
    assert "has no field 'cove'" in refusal(masks="a.shp", field="cove")


def test_shapes_need_an_image_on_the_same_ground():
    save_shapes("a.shp", BOXES, cover=NAMES)
    assert "no georeference" in refusal(images=save("plain.png"), masks="a.shp")
    assert "do not overlap" in refusal(images=save_map("a.tif", RGB, crs="EPSG:32610"), masks="a.shp")


def test_a_world_file_places_a_picture():
    save("images/scene.png")
    save("images/scene.pgw", "10\n0\n0\n-10\n500005\n3999995\n")
    found = run(masks=save_shapes("a.shp", BOXES, cover=NAMES))
    assert np.array_equal(truths(found)["scene"], boxes_drawn())


def test_a_label_raster_on_another_grid_is_aligned():
    save_map("images/a.tif", RGB)
    save_map("masks/a.tif", BANDS[::2, ::2], grid(6, 20))
    assert np.array_equal(truths(run())["a"], np.where(np.arange(32) < 6, VOID, BANDS))


def test_a_label_raster_is_judged_by_where_its_pixels_land():
    save_map("images/a.tif", RGB)
    save_map("masks/a.tif", BANDS, crs="EPSG:25833")  # another code for the same ground
    assert np.array_equal(truths(run())["a"], BANDS)
    save_map("masks/a.tif", BANDS, crs="EPSG:32634")  # the same numbers, a zone further east
    assert "do not overlap" in refusal()


@pytest.mark.parametrize("nodata", [0, 255, -9999])
def test_a_label_rasters_nodata_is_void(nodata):
    save_map("images/a.tif", RGB)
    save_map("masks/a.tif", np.where(BANDS == 0, nodata, BANDS.astype(np.int16)), nodata=nodata)
    assert run().classes == ("1", "2")


@pytest.mark.parametrize(
    "names", [("a_0000", "a_0001"), ("a_B2", "a_B10"), ("a_ch1", "a_ch2"), ("a_dapi", "a_gfp")]
)
def test_a_file_for_each_band(names):
    for band, name in enumerate(names):
        save(f"images/{name}.png", RGB[..., band])
    save("masks/a.png", BANDS)
    (sample,) = run().samples
    assert sample.name == "a"
    assert np.array_equal(open_raster(sample.image).whole().values, RGB[..., :2])


def test_a_coarser_band_joins_the_finest_grid_and_any_gap_is_a_gap():
    save_map("images/a_B1.tif", BANDS + np.int16(1), nodata=3)
    save_map("images/a_B2.tif", np.full((12, 16), 7, np.float32), grid(size=20), nodata=-1)
    (sample,) = run(masks=save_shapes("fields.shp", BOXES, cover=NAMES)).samples
    values, valid = open_raster(sample.image).whole()
    assert (values[..., 1] == 7).all() and np.array_equal(valid, BANDS < 2)


def test_an_image_that_lacks_a_band_is_named():
    for name in ("a_c1", "a_c2", "a_c3", "b_c1", "b_c2", "b_c3", "c_c1", "c_c3"):
        save(f"images/{name}.png", photo(name)[..., 0])
        save(f"masks/{name[0]}.png", BANDS)
    assert "images/c_c* has 2 bands, but most images have 3" in refusal()


@pytest.mark.parametrize(
    ("crs", "grid", "square_metres"),
    [
        (UTM, GRID, 100),
        ("EPSG:2264", Affine(10, 0, 2_000_000, 0, -10, 700_000), 100 * 0.3048006**2),  # in feet
        ("EPSG:4326", Affine(0.001, 0, 10, 0, -0.001, 60), 111.412 * 55.800),
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 8_399_738), 25.08),  # at 60 degrees north
    ],
)
def test_a_pixels_area_is_that_on_the_ground(crs, grid, square_metres):
    geometry = Geometry((2, 2), Place(CRS.from_user_input(crs).to_wkt(), grid[:6]))
    assert row_areas(geometry) == pytest.approx([square_metres] * 2, rel=1e-3)
