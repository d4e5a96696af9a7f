"""nnU-Net's own plan and trainer in 2-D, with its schedule fitted to a budget of CPU time.

`train FOLDER MODEL SECONDS` or `label FOLDER MODEL OUTPUT`. It imports no pixlabel.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

VOID, NAME = 255, "Dataset001_peer"


def bands(path: Path, count: int) -> np.ndarray:
    return np.moveaxis(np.array(Image.open(path).convert("RGB")), 2, 0)[:count]


def lay_out(folder: Path, raw: Path) -> None:
    paths = sorted((folder / "images").iterdir())
    masks = [np.array(Image.open(folder / "masks" / f"{path.stem}.png")) for path in paths]
    classes = 1 + max(int(mask[mask != VOID].max()) for mask in masks)
    count = 3 if np.ptp(bands(paths[0], 3), axis=0).any() else 1
    for kind in ("imagesTr", "labelsTr"):
        (raw / kind).mkdir(parents=True)
    for case, (path, mask) in enumerate(zip(paths, masks, strict=True)):
        Image.fromarray(np.minimum(mask, classes)).save(raw / f"labelsTr/{case}.png")
        for band, values in enumerate(bands(path, count)):
            Image.fromarray(values).save(raw / f"imagesTr/{case}_{band:04}.png")
    labels = {str(label) if label else "background": label for label in range(classes)}
    description = {
        "channel_names": dict.fromkeys(range(count), "zscore"),
        "labels": labels | ({"ignore": classes} if any(VOID in mask for mask in masks) else {}),
        "numTraining": len(paths),
        "file_ending": ".png",
    }
    (raw / "dataset.json").write_text(json.dumps(description))


def train(folder: Path, home: Path, seconds: float) -> None:
    import torch
    from nnunetv2.experiment_planning import plan_and_preprocess_api as planning
    from nnunetv2.run.run_training import get_trainer_from_args

    lay_out(folder, home / "raw" / NAME)
    planning.extract_fingerprints([1], num_processes=1)
    planning.preprocess([1], planning.plan_experiments([1]), ("2d",), (1,))
    os.environ.update(nnUNet_n_proc_DA="0")  # patches are made in this process, whose time is counted
    trainer = get_trainer_from_args(NAME, "2d", "all", device=torch.device("cpu"))
    trainer.on_train_start()
    trainer.network.train()
    while (spent := time.process_time() / seconds) < 1:
        trainer.lr_scheduler.step(spent * trainer.num_epochs)
        trainer.train_step(next(trainer.dataloader_train))
    trainer.save_checkpoint(f"{trainer.output_folder}/checkpoint_final.pth")


def label(folder: Path, home: Path, output: Path) -> None:
    import torch
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    predictor = nnUNetPredictor(device=torch.device("cpu"), allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(str(next(home.glob("results/*/*"))), ("all",))
    output.mkdir(parents=True, exist_ok=True)
    for path in sorted((folder / "images").iterdir()):
        image = bands(path, len(predictor.dataset_json["channel_names"]))[:, None].astype(np.float32)
        labels = predictor.predict_single_npy_array(image, {"spacing": (999, 1, 1)})
        Image.fromarray(labels[0].astype(np.uint8)).save(output / f"{path.stem}.png")


if __name__ == "__main__":
    action, data, model, last = sys.argv[1:]
    home = Path(model).absolute()
    os.environ.update({f"nnUNet_{kind}": str(home / kind) for kind in ("raw", "preprocessed", "results")})
    if action == "train":
        shutil.rmtree(home, ignore_errors=True)
        train(Path(data), home, float(last))
    else:
        label(Path(data), home, Path(last))
