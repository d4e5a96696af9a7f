import pytest

from pixlabel.config.methods.combined import Combined
from pixlabel.config.methods.dinov2 import Dinov2
from pixlabel.config.parts import Needs, with_inputs
from pixlabel.pipeline.planning.resources import Load, resources


@pytest.mark.parametrize("step", ["survey", "features", "train", "infer"])
def test_requests_grow_with_the_input(step):
    small, large = resources(step, Load(10**6, 10**4), Needs()), resources(step, Load(10**9, 10**6), Needs())
    assert small.threads < large.threads
    assert small.mem_mb < large.mem_mb <= 4000
    assert small.runtime < large.runtime


def test_huge_images_are_surveyed_one_at_a_time_and_trained_on_by_few_threads():
    huge = Load(10**9, 10**8)
    assert resources("survey", huge, Needs()).threads == 1
    assert resources("train", huge, Needs()).threads == 6


def test_a_part_says_what_its_jobs_need():
    much = Load(10**10, 10**5)
    usual, generous = (resources("train", much, Combined(memory_mb=mb).part().needs) for mb in (1200, 20_000))
    assert (usual.threads, usual.mem_mb) == (16, 4000)
    assert generous.mem_mb > 20_000
    head = Dinov2().part()
    assert (head.needs.environment, head.needs.device) == ("learn", "cpu")
    whole = Needs.of_all(with_inputs([head]))
    assert (whole.environment, whole.device) == ("pretrained", "gpu")
