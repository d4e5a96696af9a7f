# From a model to labels.


rule infer:
    """Score each held-out image: the classifier's log-probabilities plus the prior's."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        codes=plan.made_by("features", "encode"),
        classifier_and_prior=plan.made_by("calibrate"),
    output:
        scores=f"{CACHE}/infer/{{key}}/index.json",
    log:
        f"{CACHE}/infer/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/infer/{{key}}/benchmark.tsv"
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
        "infer: {params.about}"
    shell:
        RUN_JOB


rule consistency:
    """Turn each image's scores into labels on which neighbours agree."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        scores=plan.made_by("infer"),
        consistency=plan.made_by("calibrate"),
    output:
        labels=f"{CACHE}/consistency/{{key}}/index.json",
    log:
        f"{CACHE}/consistency/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/consistency/{{key}}/benchmark.tsv"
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
        "consistency: {params.about}"
    shell:
        RUN_JOB


rule gather:
    """With folds: take each image's labels from the fold that held it out."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        labels_of_folds=plan.made_by("consistency"),
    output:
        labels=f"{CACHE}/gather/{{key}}/index.json",
    log:
        f"{CACHE}/gather/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/gather/{{key}}/benchmark.tsv"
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
        "gather: {params.about}"
    shell:
        RUN_JOB


rule pieces:
    """Label one share of the pieces of a large new image."""
    input:
        job=plan.job_file,
        image=plan.made_by("survey"),
        model=plan.made_by("export"),
    output:
        pieces=f"{CACHE}/pieces/{{key}}/index.json",
    log:
        f"{CACHE}/pieces/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/pieces/{{key}}/benchmark.tsv"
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
        "pieces: {params.about}"
    shell:
        RUN_JOB


rule label:
    """Label new images with the model file, as `pixlabel label` does."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        model=plan.made_by("export"),
        pieces=plan.made_by("pieces"),
    output:
        areas=f"{CACHE}/label/{{key}}/new/areas.csv",
        labels=f"{CACHE}/label/{{key}}/index.json",
    log:
        f"{CACHE}/label/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/label/{{key}}/benchmark.tsv"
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
        "label: {params.about}"
    shell:
        RUN_JOB


rule objects:
    """Number the objects in each image's labels, and measure them."""
    input:
        job=plan.job_file,
        images=plan.made_by("survey"),
        labels=plan.made_by("consistency", "gather", "label"),
    output:
        objects=f"{CACHE}/objects/{{key}}/index.json",
    log:
        f"{CACHE}/objects/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/objects/{{key}}/benchmark.tsv"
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
        "objects: {params.about}"
    shell:
        RUN_JOB
