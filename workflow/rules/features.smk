# From images to codes. A per-image rule has a job for each shard, whose index lists a file for each image.


rule features:
    """Describe each image: a sample for a vocabulary, or all of it where no vocabulary follows."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        backbone=plan.made_by("download"),
    output:
        descriptors=CACHE + "/features/{key}/index.json",
    log:
        CACHE + "/features/{key}/log.txt",
    benchmark:
        CACHE + "/features/{key}/benchmark.tsv"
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
        vocabulary=CACHE + "/vocabulary/{key}/part.h5",
        index=CACHE + "/vocabulary/{key}/index.json",
    log:
        CACHE + "/vocabulary/{key}/log.txt",
    benchmark:
        CACHE + "/vocabulary/{key}/benchmark.tsv"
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
        codes=CACHE + "/encode/{key}/index.json",
    log:
        CACHE + "/encode/{key}/log.txt",
    benchmark:
        CACHE + "/encode/{key}/benchmark.tsv"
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
