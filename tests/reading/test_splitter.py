from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixlabel.datasets.splitter import Member, divide

USUAL = {"validation": 0.1, "test": 0.3}


def members(classes):
    return [Member(f"i{n}", frozenset(held), f"i{n}", n) for n, held in enumerate(classes)]


def sizes(splits):
    counts = Counter(splits.values())
    return counts["train"], counts["validation"], counts["test"]


@pytest.mark.parametrize("seed", range(20))
def test_counts_are_exact_and_a_rare_class_is_in_train_and_test(seed):
    splits = divide(members([{0, 1}] * 2 + [{0, 2}] + [{0}] * 237), {"validation": 0.1, "test": 0.45}, seed)
    assert sizes(splits) == (108, 24, 108)
    assert {splits["i0"], splits["i1"]} == {"train", "test"}
    assert splits["i2"] == "train"


def test_a_rare_class_gets_its_share_of_training():
    for seed in range(20):
        splits = divide(members([{0, 1}] * 5 + [{0}] * 95), {"validation": 0.1, "test": 0.45}, seed)
        rare = Counter(splits[f"i{n}"] for n in range(5))
        assert rare["train"] >= 2 and rare["test"] >= 1


@pytest.mark.parametrize("count, expected", [(1, (1, 0, 0)), (2, (1, 0, 1)), (3, (2, 0, 1)), (7, (4, 1, 2))])
def test_few_images(count, expected):
    assert sizes(divide(members([{0}] * count), USUAL, 0)) == expected


def test_a_share_can_be_zero():
    assert sizes(divide(members([{0}] * 20), {"validation": 0.1, "test": 0}, 0)) == (18, 2, 0)


def test_unique_classes_go_to_training_but_leave_one_test_image():
    assert sizes(divide(members([{n} for n in range(10)]), USUAL, 0)) == (9, 0, 1)


def test_the_seed_matters_and_one_more_image_moves_few():
    everyone = members([{0, n % 7, 7 + n % 31} for n in range(130)])
    assert divide(everyone, USUAL, 0) != divide(everyone, USUAL, 1)
    for count in range(100, 130):
        before, after = (divide(everyone[:n], USUAL, 0) for n in (count, count + 1))
        assert sum(after[name] != split for name, split in before.items()) <= 6


@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 5), min_size=1), st.integers(0, 20), st.integers(0, 40)), min_size=1
    )
)
def test_ties_hold_and_only_a_last_test_unit_keeps_a_class_from_training(entries):
    everyone = [
        Member(f"i{n}", frozenset(held), f"g{group}", picture)
        for n, (held, group, picture) in enumerate(entries)
    ]
    splits = divide(everyone, USUAL, 0)
    assert splits == divide(everyone[::-1], USUAL, 0)
    for tie in ("group", "picture"):
        assert len({(getattr(m, tie), splits[m.name]) for m in everyone}) == len(
            {getattr(m, tie) for m in everyone}
        )
    held = {
        split: set().union(*(m.classes for m in everyone if splits[m.name] == split))
        for split in ("train", "validation", "test")
    }
    assert held["train"]
    assert held["validation"] <= held["train"] | held["test"]
