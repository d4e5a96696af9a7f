# From labels to scores, tables and the report.


rule metrics:
    """Score the labels of the test and validation images against their masks."""
    input:
        job=plan.job_file,
        masks=plan.made_by("survey"),
        labels=plan.made_by("consistency", "gather"),
        objects=plan.made_by("objects"),
    output:
        metrics=f"{CACHE}/metrics/{{key}}/metrics.json",
        tallies=f"{CACHE}/metrics/{{key}}/tallies.h5",
        index=f"{CACHE}/metrics/{{key}}/index.json",
    log:
        f"{CACHE}/metrics/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/metrics/{{key}}/benchmark.tsv"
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
        "metrics: {params.about}"
    shell:
        RUN_JOB


rule tables:
    """Lay out the tables and figures of a built-in target, such as those of the two papers."""
    input:
        job=plan.job_file,
        datasets=plan.made_by("survey"),
        metrics=plan.made_by("metrics"),
        labels=plan.made_by("consistency", "gather"),
        curves=plan.made_by("calibrate"),
        timed_jobs=plan.made_by("features", "vocabulary", "encode", "train", "infer"),
    output:
        tables=f"{CACHE}/tables/{{key}}/index.json",
    log:
        f"{CACHE}/tables/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/tables/{{key}}/benchmark.tsv"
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
        "tables: {params.about}"
    shell:
        RUN_JOB


rule report:
    """Write one page on all experiments of the run, and a table and a curve for each sweep."""
    input:
        job=plan.job_file,
        datasets=plan.made_by("survey"),
        metrics=plan.made_by("metrics"),
        labels=plan.made_by("consistency", "gather"),
        curves=plan.made_by("calibrate"),
        timed_jobs=plan.made_by("features", "vocabulary", "encode", "train", "infer"),
        tables=plan.made_by("tables"),
    output:
        page=f"{CACHE}/report/{{key}}/files/report.html",
        index=f"{CACHE}/report/{{key}}/index.json",
    log:
        f"{CACHE}/report/{{key}}/log.txt",
    benchmark:
        f"{CACHE}/report/{{key}}/benchmark.tsv"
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
        "report: {params.about}"
    shell:
        RUN_JOB
