# From images to codes. A per-image rule has a job for each shard, whose index lists a file for each image.


rule features:
    """Describe each image: a sample for a vocabulary, or all of it where no vocabulary follows."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        backbone=plan.made_by("download"),
    output:
        descriptors=f"{CACHE}/features/{{key}}/index.json",
    log:
        f"{CACHE}/features/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/features/{{key}}/benchmark.tsv"
    priority: 1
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
        "features: {params.about}"
    shell:
        RUN_JOB


rule vocabulary:
    """Learn words or textons from the descriptors that were sampled from the training images."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        descriptors=plan.made_by("features"),
    output:
        vocabulary=f"{CACHE}/vocabulary/{{key}}/part.h5",
        index=f"{CACHE}/vocabulary/{{key}}/index.json",
    log:
        f"{CACHE}/vocabulary/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/vocabulary/{{key}}/benchmark.tsv"
    priority: 1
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
        "vocabulary: {params.about}"
    shell:
        RUN_JOB


rule encode:
    """Turn each image into a grid of its vocabulary's codes."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        vocabulary=plan.made_by("vocabulary"),
    output:
        codes=f"{CACHE}/encode/{{key}}/index.json",
    log:
        f"{CACHE}/encode/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/encode/{{key}}/benchmark.tsv"
    priority: 1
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
        "encode: {params.about}"
    shell:
        RUN_JOB
