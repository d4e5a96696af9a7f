"""Forks happen only in processes that are ours, so these tests start their own."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from pixlabel.core.batching import Batching
from pixlabel.core.memory import MB, RESERVE, memory_budget
from pixlabel.core.threads import Share, current_share, thread_map, using_share

START = """
import os, signal, threading, time
from pixlabel.core.process import tune_process
from pixlabel.core.errors import InputError
from pixlabel.core.threads import current_share, using_threads
from pixlabel.core.workers import process_map
tune_process()
(cores := using_threads(4)).__enter__()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def run(code):
    return subprocess.check_output([sys.executable, "-c", START + code], text=True, timeout=60).strip()


@on_linux
def test_results_keep_their_order_and_workers_divide_the_cores():
    assert run("print(list(process_map(lambda n: n * n, range(40))) == [n * n for n in range(40)])") == "True"
    code = "me = os.getpid(); print(*process_map(lambda _: (os.getpid() != me, current_share().cores), 'ab'))"
    assert run(code) == "(True, 2) (True, 2)"


@on_linux
def test_nothing_forks_beside_another_thread():
    code = "threading.Thread(target=time.sleep, args=[30], daemon=True).start()\n"
    assert run(code + "print(set(process_map(lambda _: os.getpid(), range(4))) == {os.getpid()})") == "True"


@on_linux
def test_each_worker_has_its_own_place_in_an_open_file(tmp_path):
    (tmp_path / "letters").write_text("abcd")
    code = f"""
file = open({str(tmp_path / "letters")!r}, "rb", buffering=0)
def letter(place):
    file.seek(place), time.sleep(0.3)
    return file.read(1)
print(b"".join(process_map(letter, range(4))).decode())
"""
    assert run(code) == "abcd"


@on_linux
def test_a_killed_worker_gives_a_message():
    code = """
try:
    list(process_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), "ab"))
except InputError as error:
    print(error)
"""
    assert "lack of memory" in run(code)


@on_linux
def test_workers_die_with_a_killed_parent():
    code = "list(process_map(lambda _: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(100)), 'ab'))"
    with subprocess.Popen([sys.executable, "-c", START + code], stdout=subprocess.PIPE) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        parent.kill()
        assert parent.communicate(timeout=20)[0] == b""  # the pipe ends only when all its writers have
    assert parent.pid not in workers


def test_the_memory_bounds_the_workers_and_those_within_them():
    def inner(_):
        return current_share(), len(
            set(thread_map(lambda _: threading.get_ident(), range(9), bytes_each=400))
        )

    with using_share(Share(16, 1000)):
        assert set(thread_map(inner, range(9), bytes_each=400)) == {(Share(8, 500), 1)}


def test_slurms_allocation_bounds_the_budget(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "500")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    monkeypatch.delenv("SLURM_MEM_PER_NODE", raising=False)
    assert memory_budget.__wrapped__() == 2000 * MB - RESERVE


def test_calls_that_wait_for_the_gpu_go_together_and_each_gets_its_own_result():
    sizes = []

    def doubled(batch):
        sizes.append(len(batch))
        time.sleep(0.2 * (len(sizes) == 1))
        return 2 * batch

    batching, arrays = Batching(doubled), [np.full(2 + index % 2, index) for index in range(8)]
    with using_share(Share(8)):
        assert [each.tolist() for each in thread_map(batching, arrays)] == [
            (2 * each).tolist() for each in arrays
        ]
    assert sum(sizes) == 8 > len(sizes)
