# Bringing data in, and checking it.


rule download:
    """Fetch a built-in dataset, or the weights of a pretrained backbone."""
    input:
        job=plan.job_file,
    output:
        files=f"{CACHE}/download/{{key}}/index.json",
    log:
        f"{CACHE}/download/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/download/{{key}}/benchmark.tsv"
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
        "download: {params.about}"
    shell:
        RUN_JOB


checkpoint survey:
    """Pair, check and split a dataset, and cut it into shards, or size up new images. What follows depends on that."""
    input:
        job=plan.job_file,
        dataset=plan.made_by("download"),
    output:
        summary=f"{CACHE}/survey/{{key}}/summary.json",
        shards=f"{CACHE}/survey/{{key}}/index.json",
    log:
        f"{CACHE}/survey/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/survey/{{key}}/benchmark.tsv"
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
        "survey: {params.about}"
    shell:
        RUN_JOB
