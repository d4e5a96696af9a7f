"""The Slurm profile, on a real Slurm, gives a local run's labels."""

import re
import shutil

from support import configuration, labels_in, pixlabel, write_configuration, write_dataset

# For a test cluster: no accounting, and no reason to wait.
SITE = [
    *("--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


def test_slurm_gives_the_labels_of_a_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "user's data"
    write_dataset(local, 24)
    for kind in ("images", "masks"):
        for number, name in enumerate(["x{y}", "a,b=c", "$(x)", "a b (é)"]):
            (local / kind / f"{number:03}.png").rename(local / kind / f"{name}.png")
    write_configuration(local, configuration("local_global", label="images") | {"shards": 4})
    shutil.copytree(local, cluster)
    pixlabel(local, "run", "--cores", "2")
    done = pixlabel(cluster, "run", "--profile", "slurm", *SITE)
    assert labels_in(cluster / "results/one") == labels_in(local / "results/one")
    assert 5 < len(re.findall("has been submitted with SLURM jobid", done.text)) < 50
