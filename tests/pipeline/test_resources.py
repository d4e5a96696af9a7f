import pytest

from pixlabel.config.methods.combined import Combined
from pixlabel.config.methods.dinov2 import Dinov2
from pixlabel.config.parts import Needs, with_inputs
from pixlabel.pipeline.planning.resources import Load, resources


@pytest.mark.parametrize("step", ["survey", "features", "train", "infer"])
def test_requests_grow_with_the_input(step):
    small, large = resources(step, Load(10**6, 10**4), Needs()), resources(step, Load(10**9, 10**6), Needs())
    assert small.threads < large.threads
    assert small.mem_mb < large.mem_mb <= 4500
    assert small.thread_mb < large.thread_mb <= 500
    assert small.runtime < large.runtime


def test_huge_images_are_surveyed_one_at_a_time_and_shared_among_the_threads_that_train():
    huge = Load(10**9, 10**8)
    assert resources("survey", huge, Needs()).threads == 1
    training = resources("train", huge, Needs())
    assert training.threads == 16
    assert training.thread_mb < 700 < 4000 < training.mem_mb


def test_a_part_says_what_its_jobs_need():
    much = Load(10**10, 10**5)
    usual, generous = (resources("train", much, Combined(memory_mb=mb).part().needs) for mb in (1200, 20_000))
    assert (usual.threads, usual.mem_mb) == (16, pytest.approx(4000, abs=100))
    assert generous.mem_mb > 20_000
    head = Dinov2().part()
    assert (head.needs.environment, head.needs.gpu) == ("learn", False)
    whole = Needs.of_all(with_inputs([head]))
    assert (whole.environment, whole.gpu) == ("pretrained", True)
