import os

import pytest

from pixlabel.config.dataset import Dataset
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems
from pixlabel.datasets.band_files import for_model
from pixlabel.datasets.inventory import find_images, inventory, name_files
from pixlabel.datasets.pairing import pair
from pixlabel.io.digests import file_digest
from pixlabel.io.reading import Reading
from reading.drawn_sets import BANDS, photo, refusal, run, save, with_masks


def pairs(files, images="images", masks="masks"):
    for file in files:
        save(file, b"{}")
    problems = Problems()
    pairing = pair(images.split(), masks.split(), problems)
    problems.raise_if_any()
    return {pairing.images[name]: source.path for name, source in pairing.masks.items()}


@pytest.mark.parametrize("one_folder", [False, True])
@pytest.mark.parametrize(
    "image, mask",
    [
        ("{}.jpg", "{}.png"),
        ("{}.png", "{}_mask.png"),
        ("{}.bmp", "{}_GT.bmp"),
        ("{}.jpg", "{}.regions.txt"),
        ("{}.tif", "mask_{}.tif"),
        ("{}.png", "{}.npy"),
        ("{}_img.png", "{}_label.png"),
        ("{}_leftImg8bit.png", "{}_gtFine_labelIds.png"),
        ("0{}.tif", "labels000{}.png"),
        ("2024_{}.tif", "labels{}.png"),
        ("class_{}.png", "class_{}_mask.png"),
        ("class_{}.jpg", "class_{}.png"),
        ("region_{}.png", "region_{}.json"),
    ],
)
def test_pairing(image, mask, one_folder):
    images, masks = ("set", "set") if one_folder else ("images", "masks")
    expected = {f"{images}/{image.format(n)}": f"{masks}/{mask.format(n)}" for n in (1, 10, 11, 2)}
    assert pairs([*expected, *expected.values()], images, masks) == expected


def test_conventions_can_be_mixed():
    expected = {
        "images/a.jpg": "masks/a.jpg.png",
        "images/b.jpg": "masks/b_GT.bmp",
        "images/03.tif": "masks/labels3.png",
    }
    assert pairs([*expected, *expected.values()]) == expected


def test_beside_files_that_pair_by_name_strangers_stay_apart():
    files = ["images/cat_1.jpg", "masks/cat_1.png", "images/cat_7.jpg", "masks/dog_7.png"]
    assert pairs(files) == {"images/cat_1.jpg": "masks/cat_1.png"}


@pytest.mark.parametrize(
    "images, masks, image, mask",
    [
        ("images", "masks", "images/{}/1.png", "masks/{}/1.png"),
        ("x y", "yannot xannot", "{}/1.png", "{}annot/1.png"),
        ("*/photos", "*/drawn/*.png", "{}/photos/1.png", "{}/drawn/1.png"),
        ("set", "set", "set/{}/images/1.png", "set/{}/masks/1.png"),
        ("set", "set/masks", "set/{}.png", "set/masks/{}.png"),
        ("images", "masks", "images/{0}/{0}.png", "masks/{0}.png"),
    ],
)
def test_folders_keep_files_apart(images, masks, image, mask):
    expected = {image.format(folder): mask.format(folder) for folder in "xy"}
    assert pairs([*expected, *expected.values()], images, masks) == expected
    assert len(find_images(images.split())) >= 2


@pytest.mark.parametrize(
    "files, message",
    [
        ("images/a.jpg masks/a.png masks/a_mask.png", "several masks: masks/a.png, masks/a_mask.png"),
        ("images/a.jpg images/a.png masks/a.png", "one of several images"),
        ("images/x/a.jpg images/y/a.jpg masks/a.png", "one of several images"),
        ("images/left1.jpg images/right1.jpg masks/labels1.png", "one of several images"),
        ("images/a.jpg images/b.jpg masks/c.png masks/d.png", "No image has a mask"),
    ],
)
def test_doubt_gets_a_message(files, message):
    with pytest.raises(InputError, match=message):
        pairs(files.split())


@pytest.mark.parametrize("masked", ["x/a", "a"])
def test_a_namesake_without_a_mask_is_no_rival(masked):
    files = ["images/a.jpg", "images/x/a.jpg", "images/y/a.jpg", f"masks/{masked}.png"]
    assert pairs(files) == {f"images/{masked}.jpg": f"masks/{masked}.png"}


def test_odd_names_work_and_litter_is_ignored():
    names = [
        "001",
        "NA",
        "a.b",
        "a b (1)",
        "x{y}",
        "a,b=c",
        "$(x)",
        "été",
        "<script>",
        "=1+1",
        "a_b&c",
        "s/001",
        "[a]",
    ]
    with_masks({f"{name}.png": BANDS for name in names})
    for litter in ("Thumbs.db", ".DS_Store", "._001.png", ".ipynb_checkpoints/a.png"):
        save(f"images/{litter}", b"junk")
        save(f"masks/{litter}", b"junk")
    found = run(
        images=os.path.abspath("images/**/*.png"),
        split={"train": save("all.txt", "\n".join(names)), "validation": 0},
    )
    assert [sample.name for sample in found.samples] == sorted(names)
    assert all(sample.file_digest == file_digest(sample.image) for sample in found.samples)
    assert not found.notes


def test_find_images():
    for file in ("x/a.png", "x/a.jpg", "x/b.png", "y/b.png", "y/[c].png", "far/d.png"):
        save(file, b"")
    os.symlink("../far", "y/link")
    os.symlink(".", "y/loop")
    assert list(name_files(find_images(["x", "y", "x/b.png"]))) == [
        "[c]",
        "link/d",
        "x/a.jpg",
        "x/a.png",
        "x/b",
        "y/b",
    ]
    assert name_files(find_images(["y/[c].png"])) == {"[c]": "y/[c].png"}


def test_the_inventory_holds_all_that_the_survey_reads():
    with_masks({"a.png": BANDS})
    extra = [save("class_names.txt", "a\nb\nc"), save("train.txt", "a")]
    dataset = Dataset(images="images", masks="masks", split={"train": "train.txt"})
    assert inventory(dataset) == sorted(["images/a.png", "masks/a.png", *extra])
    with pytest.raises(
        InputError, match=r"(?s)photos, given for.*\*\.gif holds no masks.*test\.txt, the list"
    ):
        inventory(Dataset(images="photos", masks="*.gif", split={"test": "test.txt"}))


def splits(found):
    return {sample.name: sample.split for sample in found.samples}


@pytest.mark.parametrize(
    "text",
    [
        "a.1\nb c\n",
        "\ufeffa.1\r\n\r\nb c \r\n",
        "a.1.png\nb c.jpg",
        "images\\a.1.png\n./images/b c.png",
        "/old/images/a.1.png /old/masks/a.1.png\n# note\nb c",
    ],
)
def test_split_lists(text):
    with_masks({f"{name}.png": BANDS for name in ("a.1", "b c", "a")})
    found = run(split={"test": save("masks/test.txt", text)})
    assert splits(found) == {"a": "train", "a.1": "test", "b c": "test"}
    assert not found.notes


def test_split_globs_and_a_carved_validation_set():
    with_masks({f"{folder}/{n}.png": BANDS for folder in ("old", "new", "other") for n in range(10)})
    for test in ("images/new", "images/new/*.png", "new/*"):
        found = run(split={"train": "images/old/*", "test": test})
        assert [split for name, split in splits(found).items() if "new" in name] == ["test"] * 10
        assert list(splits(found).values()).count("validation") == 1
        assert "10 images in no split" in found.notes[0]


def test_split_list_faults():
    with_masks({f"{name}.png": BANDS for name in ("a", "x/b", "y/b", "x/c")})
    message = refusal(
        split={
            "train": save("train.txt", "a\ntypo\nb\ny/c"),
            "test": save("test.txt", "a"),
            "validation": "v/*",
        }
    )
    for part in (
        "line 2: no image is called typo",
        "line 3: b may be x/b, y/b",
        "no image is called y/c",
        "a is in both train and test",
        "v/*",
    ):
        assert part in message


def test_one_picture_in_two_splits_is_reported_whatever_its_format():
    for name, suffix in (("a", "png"), ("b", "bmp")):
        save(f"images/{name}.{suffix}", photo("same"))
        save(f"masks/{name}.png", BANDS)
    assert "a (train) = b (test)" in run(split={"test": "b*"}).notes[0]
    assert set(splits(run(split={"train": 0.5, "test": 0.5})).values()) == {"train"}


def test_groups_stay_together():
    with_masks({f"p{patient}_{n}.png": BANDS for patient in range(5) for n in range(3)})
    found = splits(run(group="^[^_]+", split={"train": 0.6, "validation": 0.2, "test": 0.2}))
    assert len({(name[:2], split) for name, split in found.items()}) == 5
    assert len(set(found.values())) == 3
    assert "does not match p0_0" in refusal(group="^q")


def test_a_model_refuses_band_files_of_other_names():
    files = {f"a_{band}": save(f"a_{band}.png", BANDS) for band in ("GFP", "hoechst")}
    assert len(for_model(files, Reading(band_names=("gfp", "Hoechst")))["a"]) == 2
    with pytest.raises(InputError, match="has the bands GFP, hoechst, but the model learnt from dapi, gfp"):
        for_model(files, Reading(band_names=("dapi", "gfp")))
