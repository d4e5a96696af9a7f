import pytest
import yaml
from pydantic import ValidationError

from pixlabel.config.dataset import Dataset


def dataset(text):
    return Dataset(images="i", masks="m", **yaml.safe_load(text))


def test_values_may_be_text_and_names_may_be_numbers():
    found = dataset("""
        classes: {1: "11", b: ["#80FF00", "128, 0, 0"], c: [[1, 2, 3]]}
        void: "-1"
        channels: "2,0"
        split: {train: "0.5", test: "0.5"}
    """)
    assert found.classes == {"1": (11,), "b": ("#80ff00", "#800000"), "c": ("#010203",)}
    assert (found.void, found.channels) == ((-1,), (2, 0))
    assert found.split.held_out() == {"validation": 0, "test": 0.5}
    assert Dataset.model_validate_json(found.model_dump_json()) == found
    assert dataset("classes: [sky, 2]").classes == ("sky", "2")


@pytest.mark.parametrize(
    "split, validation, test",
    [
        ("{}", 0.1, 0.3),
        ("{test: 0}", 0.1, 0),
        ("{train: 0.6}", 0.1, 0.3),
        ("{train: a.txt, test: b/*}", 0.1, 0),
    ],
)
def test_left_out_shares(split, validation, test):
    assert dataset(f"split: {split}").split.held_out() == pytest.approx(
        {"validation": validation, "test": test}
    )


@pytest.mark.parametrize(
    "text, message",
    [
        ("classes:\n  tree: #808000", "class tree: a value is empty.*quote colours"),
        ("void: #808000", "quote colours"),
        ("void: '#80800'", "not a colour"),
        ("void: '1,2'", "several values as a list"),
        ("void: 0.5", "not a whole number"),
        ("classes: {no: 0, yes: 1}", "quote names"),
        ("classes: [a, a]", "named twice"),
        ("split: {train: 60, test: 40}", "between 0 and 1"),
        ("split: {train: 0.8, test: 0.3}", "add up to 1.1"),
        ("split: {train: 0, test: 1}", "no images for training"),
        ("group: '('", "not a regular expression"),
        ("axes: CZ", "axes"),
        ("normalise: twice", "once"),
    ],
)
def test_bad_settings(text, message):
    with pytest.raises(ValidationError, match=message):
        dataset(text)
