import pytest

from pixlabel.pipeline.planning.resources import Load, resources


@pytest.mark.parametrize("step", ["survey", "features", "train", "infer"])
def test_requests_grow_with_the_input(step):
    small, large = resources(step, Load(10**6, 10**4)), resources(step, Load(10**9, 10**6))
    assert small.threads < large.threads
    assert small.mem_mb < large.mem_mb <= 4000
    assert small.runtime < large.runtime


def test_huge_images_are_surveyed_one_at_a_time_and_trained_on_by_few_threads():
    huge = Load(10**9, 10**8)
    assert resources("survey", huge).threads == 1
    assert resources("train", huge).threads == 6
