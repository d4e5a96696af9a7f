import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from pixlabel.core.grid import VOID
from pixlabel.datasets.masks import mask as masks
from pixlabel.datasets.summary import summary
from reading.drawn_sets import BANDS, COLOURS, paletted, photo, refusal, run, save, truths, with_masks

HALVES = (BANDS > 0).astype(np.uint8)
NAMES = ("#000080", "#008000", "#800000")


@pytest.mark.parametrize(
    "file, mask, classes",
    [
        *((f"a.{suffix}", BANDS, ("0", "1", "2")) for suffix in ("png", "bmp", "tif", "npy", "txt")),
        *((f"a.{suffix}", COLOURS[BANDS], NAMES) for suffix in ("png", "bmp", "tif", "npy")),
        *((f"a.{suffix}", paletted(BANDS, COLOURS), NAMES) for suffix in ("png", "bmp", "tif", "gif")),
        *((f"a.{suffix}", BANDS * np.uint16(300), ("0", "300", "600")) for suffix in ("png", "tif")),
        ("a.png", np.dstack([COLOURS[BANDS], photo("alpha")[..., 0]]), NAMES),
        ("a.png", np.dstack([BANDS * 100] * 3), ("0", "100", "200")),
        ("a.png", np.dstack([BANDS * 0] * 3 + [BANDS * 100]), ("0", "100", "200")),
        ("a.png", paletted(BANDS, np.zeros((3, 3))), ("0", "1", "2")),
        ("a.npy", BANDS.astype(np.float32), ("0", "1", "2")),
        ("a.csv", "\ufeff" + "".join(";".join(map(str, row)) + "\r\n" for row in BANDS), ("0", "1", "2")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_every_format_is_read_as_classes(file, mask, classes):
    with_masks({file: mask})
    found = run()
    assert found.classes == classes
    assert np.array_equal(truths(found)["a"], BANDS)
    assert found.samples[0].class_pixels == (256, 256, 256)
    assert len(set(found.colours)) == 3


@settings(max_examples=40)
@given(arrays(np.int32, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(-3, 400)))
def test_tabulating_by_runs_and_strips_equals_sorting(pixels):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masks, "WIDENED_PIXELS", 10)
        codes, values, counts = masks.tabulate(pixels)
    assert np.array_equal(np.array(values)[codes], pixels)
    assert np.array_equal((values, counts), np.unique(pixels, return_counts=True))


@pytest.mark.parametrize(
    "classes", [None, dict(zip("abc", NAMES, strict=True)), dict(zip("abc", COLOURS.tolist(), strict=True))]
)
def test_a_colour_is_one_class_in_any_palette_or_none(classes):
    with_masks(
        {
            "a.png": paletted(BANDS, COLOURS),
            "b.png": paletted(2 - BANDS, COLOURS[::-1]),
            "c.png": COLOURS[BANDS],
        }
    )
    found = run(classes=classes)
    assert all(np.array_equal(labels, BANDS) for labels in truths(found).values())
    assert np.array_equal(found.colours, COLOURS)


def test_indices_of_palettes_in_different_orders_are_refused():
    with_masks({"a.png": paletted(BANDS, COLOURS), "b.png": paletted(2 - BANDS, COLOURS[::-1])})
    assert "palettes differ in order" in refusal(classes=["a", "b", "c"])


@pytest.mark.parametrize("other", [BANDS, COLOURS[BANDS]], ids=["grey", "rgb"])
@pytest.mark.parametrize("classes", [None, {"a": 1, "b": 2}])
def test_numbers_mean_palette_indices(other, classes):
    with_masks({"a.png": paletted(BANDS, COLOURS), "b.png": other})
    for labels in truths(run(classes=classes, void=0)).values():
        assert np.array_equal(labels, np.array([VOID, 0, 1])[BANDS])


@pytest.mark.parametrize("classes", [None, ["dark", "light"], {"dark": 0, "light": 255}])
def test_0_and_255_are_two_classes_however_they_are_stored(classes):
    inverted = paletted(1 - HALVES, [(255, 255, 255), (0, 0, 0)])
    with_masks({"a.png": HALVES * 255, "b.png": HALVES > 0, "c.tif": HALVES > 0, "d.png": inverted})
    assert all(np.array_equal(labels, HALVES) for labels in truths(run(classes=classes)).values())


def test_the_format_can_say_what_is_void():
    voc = np.zeros((256, 3))
    voc[[1, 255]] = (128, 0, 0), (224, 224, 192)
    for mask in ({"a.png": paletted(np.array([255, 0, 1])[BANDS], voc)}, {"a.txt": BANDS.astype(int) - 1}):
        with_masks(mask)
        found = run(masks=f"masks/{next(iter(mask))}")
        assert np.array_equal(truths(found)["a"], np.array([VOID, 0, 1])[BANDS])


def test_classes_merge_values_and_void_can_name_one():
    with_masks({"a.png": BANDS * 32})
    assert np.array_equal(truths(run(classes={"one": ["0", 64], 2: "32"}))["a"], BANDS % 2)
    found = run(classes={"a": 0, "b": 32, "c": 64}, void="b")
    assert found.classes == ("a", "c")
    assert np.array_equal(truths(found)["a"], np.array([0, VOID, 1])[BANDS])
    assert "32 is given to both a and b" in refusal(classes={"a": [0, 32], "b": [32, 64]})
    assert "32 is given to both b and void" in refusal(classes={"a": 0, "b": 32, "c": 64}, void=32)


def discs(colours):
    labels = np.zeros((96, 128), np.uint8)
    for label, centre in enumerate([(40, 45), (80, 50)][: len(colours) - 1], start=1):
        cv2.circle(labels, centre, 28, label, -1)
    return labels, np.array(colours, np.uint8)[labels]


@pytest.mark.parametrize("declare", [False, True])
@pytest.mark.parametrize("colours", [[0, 255], [0, 100, 255], [(0, 0, 0), (0, 200, 0), (255, 0, 0)]], ids=str)
@pytest.mark.parametrize("damage", ["blur", "enlarge", "jpeg95", "jpeg75", "jpeg50", "resaved"])
def test_noise_makes_no_classes(damage, colours, declare):
    labels, mask = discs(colours)
    if damage == "blur":
        save("masks/a.png", cv2.GaussianBlur(mask, (3, 3), 0))
    elif damage == "enlarge":
        save(
            "masks/a.png",
            cv2.resize(
                cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), None, fx=2, fy=2
            ),
        )
    elif damage == "resaved":
        save("masks/a.png", Image.open(save("once.jpg", mask, quality=85)))
    else:
        save("masks/a.jpg", mask, quality=int(damage[4:]))
    save("images/a.png", photo("a", labels.shape))
    found = run(classes={f"c{label}": [colour] for label, colour in enumerate(colours)} if declare else None)
    result = truths(found)["a"]
    assert len(found.classes) == len(colours)
    assert (result == labels).mean() > 0.9
    assert ((result != labels) & (result != VOID)).mean() < 0.01
    assert "Mask noise" in found.notes[0]


def test_a_few_strays_go_to_their_class():
    mask = HALVES * 255
    mask[2, 2], mask[20, 20] = 1, 254
    with_masks({"a.png": mask})
    found = run()
    assert np.array_equal(truths(found)["a"], HALVES)
    assert "2 pixels" in found.notes[0]


@pytest.mark.parametrize("values", [[1, 2], [128, 255], list(range(1, 12))], ids=str)
@pytest.mark.parametrize("thick", [False, True])
def test_one_pixel_scribbles_are_classes(values, thick):
    mask = np.zeros_like(BANDS)
    for row, value in enumerate(values):
        mask[2 * row, 2:12] = value
    mask[10:14, 24:28] = values[-1] * thick
    with_masks({"a.png": mask})
    found = run(void=["0"])
    assert found.classes == tuple(map(str, values))
    assert np.array_equal(truths(found)["a"] == VOID, mask == 0)


def test_a_thin_class_between_two_indices_is_kept():
    mask = HALVES * 2
    mask[8] = 1
    with_masks({"a.png": mask})
    assert np.array_equal(truths(run())["a"], mask)


def test_an_undeclared_region_is_named():
    with_masks({"a.png": BANDS})
    assert "value 2 belongs to no class. It covers 256 pixels, for example in masks/a.png" in refusal(
        classes={"a": 0, "b": 1}
    )


def test_colours_that_match_nothing_list_those_found():
    with_masks({"a.png": COLOURS[BANDS]})
    assert ", ".join(NAMES) in refusal(classes={"a": "#ff0000", "b": "0,255,0"})


def test_150_classes_and_too_many():
    blocks = np.arange(300, dtype=np.uint16).reshape(15, 20).repeat(3, 0).repeat(3, 1)
    with_masks({"a.png": blocks // 2}, blocks.shape)
    found = run()
    assert np.array_equal(truths(found)["a"], blocks // 2)
    assert len(set(found.colours)) == 150
    with_masks({"a.png": blocks}, blocks.shape)
    assert "300 values, and 255 classes is the limit" in refusal()


def test_all_problems_are_listed_together():
    black_on_clear = np.dstack([COLOURS[BANDS] * (BANDS == 2)[..., None], HALVES * 255])
    with_masks(
        {"fine.png": BANDS, "small.png": BANDS[:20], "soft.npy": BANDS / 3, "clear.png": black_on_clear}
    )
    with_masks({"photo.png": photo("p"), "ragged.txt": "0 1\n0\n"} | {f"empty{n}.png": b"" for n in range(3)})
    message = refusal(classes=["a", "b"])
    for part in (
        "masks/small.png is 32×20, but images/small.png is 32×24",
        "soft.npy holds values that are not whole",
        "clear.png uses 0,0,0 both",
        "photo.png looks like a picture",
        "ragged.txt cannot",
        "empty2.png is empty",
        "value 2",
    ):
        assert part in message
    with_masks({f"empty{n}.png": b"" for n in range(20)})
    assert "and 14 more unusable masks" in refusal()


def test_what_cannot_train_is_left_out_and_listed():
    with_masks({"a.png": BANDS, "blank.png": BANDS * 0})
    save("images/lonely.png")
    save("masks/orphan.png", BANDS)
    found = run(void=[0, 77])
    assert [sample.name for sample in found.samples] == ["a"]
    for part in (
        "without a mask: images/lonely.png",
        "without an image: masks/orphan.png",
        "all void: blank",
        "void value 77",
    ):
        assert part in "\n".join([summary(found), *found.notes])
    assert "needs two" in refusal(void=[0, 1])
    assert "No image with labelled pixels" in refusal(void=[0, 1, 2])


def test_damaged_truth_is_written_again():
    with_masks({"a.png": BANDS})
    save(f"truth/{run().samples[0].labels_digest}.png", b"\x89PNG")
    assert np.array_equal(truths(run())["a"], BANDS)


def test_a_thin_class_among_class_indices_is_no_blend_with_void():
    mask = np.array([7, 8, 255], np.uint8)[BANDS]
    mask[16:18, 4:14] = 9
    with_masks({"a.png": mask})
    assert run(void=[255]).classes == ("7", "8", "9")
