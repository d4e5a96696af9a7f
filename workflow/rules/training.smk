# From codes and masks to a model.
# Training takes longest, so it and what leads to it have priority. The short jobs then fill the other cores.


rule train:
    """Fit a classifier or a prior to the training images."""
    input:
        job=plan.job_file,
        images_and_masks=plan.made_by("survey"),
        codes=plan.made_by("features", "encode"),
    output:
        part=f"{CACHE}/train/{{key}}/part.h5",
        index=f"{CACHE}/train/{{key}}/index.json",
    log:
        f"{CACHE}/train/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/train/{{key}}/benchmark.tsv"
    priority: 2
    conda:
        plan.environment
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
        gpu=plan.gpus,
    params:
        command=plan.command,
        about=plan.about,
    message:
        "train: {params.about}"
    shell:
        RUN_JOB


rule calibrate:
    """Adjust the classifier, then the prior, then the consistency step and the confidence, to the validation images."""
    input:
        job=plan.job_file,
        images_and_masks=plan.made_by("survey"),
        codes=plan.made_by("features", "encode"),
        trained_part=plan.made_by("train"),
        parts_before=plan.made_by("calibrate"),
    output:
        part=f"{CACHE}/calibrate/{{key}}/part.h5",
        index=f"{CACHE}/calibrate/{{key}}/index.json",
    log:
        f"{CACHE}/calibrate/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/calibrate/{{key}}/benchmark.tsv"
    conda:
        plan.environment
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
        gpu=plan.gpus,
    params:
        command=plan.command,
        about=plan.about,
    message:
        "calibrate: {params.about}"
    shell:
        RUN_JOB


rule export:
    """Gather an experiment's fitted parts into one model file."""
    input:
        job=plan.job_file,
        classes=plan.made_by("survey"),
        encoders=plan.made_by("download", "vocabulary"),
        parts=plan.made_by("calibrate"),
    output:
        model=f"{CACHE}/export/{{key}}/model.h5",
        index=f"{CACHE}/export/{{key}}/index.json",
    log:
        f"{CACHE}/export/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/export/{{key}}/benchmark.tsv"
    localrule: True
    conda:
        plan.environment
    threads: plan.threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.runtime,
    params:
        command=plan.command,
        about=plan.about,
    message:
        "export: {params.about}"
    shell:
        RUN_JOB
