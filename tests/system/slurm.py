"""The Slurm profile, on a real Slurm, gives a local run's labels."""

import re
import shutil

import numpy as np
import tifffile

from support import configuration, labels_in, pixlabel, scene, write_configuration, write_dataset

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
    config = configuration("local_global", label="images") | {"shards": 4}
    # Past the size from which an image is shared among jobs.
    config["experiments"]["large"] = {
        "dataset": "bands",
        "method": "quick",
        "label": "large.tif",
        "objects": True,
    }
    tifffile.imwrite(
        local / "large.tif",
        np.tile(scene(0, (500, 640))[0], (16, 13, 1)),
        tile=(256, 256),
        compression="zlib",
    )
    write_configuration(local, config)
    shutil.copytree(local, cluster)
    pixlabel(local, "run", "--cores", "2")
    done = pixlabel(cluster, "run", "--profile", "slurm", *SITE)
    assert labels_in(cluster / "results/one") == labels_in(local / "results/one")
    shares = [list(folder.glob("pieces/*/*.h5")) for folder in cluster.glob("results/cache/pieces/*")]
    assert len(shares) == 2 and all(shares) and len(re.findall(r"SLURM jobid.*rule_pieces", done.text)) == 2
    for file in ("labels/large.png", "objects/large.tif", "objects.csv"):
        assert (cluster / "results/large/new" / file).read_bytes() == (
            local / "results/large/new" / file
        ).read_bytes()
    assert 5 < len(re.findall("has been submitted with SLURM jobid", done.text)) < 50
