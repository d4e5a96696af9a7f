# A rule for each step. They differ only in name: the plan gives each job its inputs, threads and memory.

STEPS = (
    "download features vocabulary encode train calibrate infer consistency metrics export label tables report"
).split()
LOCAL_STEPS = {"download", "export", "metrics", "tables", "report"}  # need the network, or only seconds


checkpoint survey:
    """Check a dataset, and cut it into shards. What follows depends on what it finds."""
    input:
        inputs("survey"),
    output:
        receipt=in_job("survey", "index.json"),
    log:
        in_job("survey", "log.txt"),
    benchmark:
        in_job("survey", "benchmark.tsv")
    conda:
        environment("survey")
    threads: wish("survey", "threads")
    resources:
        mem_mb=growing("survey", "mem_mb"),
        runtime=growing("survey", "runtime"),
    params:
        launcher=launcher,
        about=wish("survey", "about"),
    message:
        "survey: {params.about}"
    shell:
        "{params.launcher:q} {threads} 2>&1 | tee {log:q}"


for step in STEPS:

    rule:
        name:
            step
        input:
            inputs(step),
        output:
            receipt=in_job(step, "index.json"),
        log:
            in_job(step, "log.txt"),
        benchmark:
            in_job(step, "benchmark.tsv")
        localrule: step in LOCAL_STEPS
        conda:
            environment(step)
        threads: wish(step, "threads")
        resources:
            **gpus(step),
            mem_mb=growing(step, "mem_mb"),
            runtime=growing(step, "runtime"),
        params:
            launcher=launcher,
            about=wish(step, "about"),
        message:
            "{rule}: {params.about}"
        shell:
            "{params.launcher:q} {threads} 2>&1 | tee {log:q}"
