# Copies from the cache into results/. These outputs can be asked for by path.

PUBLISHED = str(STATE / "publish")


rule publish:
    """An experiment's model and scores, and the labels of its test images and its new ones."""
    input:
        unpack(plan.publication("{experiment}")),
    output:
        model=published("{experiment}/model.h5"),
        metrics=for_report("{experiment}/metrics.json"),
        index=f"{PUBLISHED}/{{experiment}}/index.json",
    log:
        f"{PUBLISHED}/{{experiment}}/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    message:
        "publish: {wildcards.experiment}"
    shell:
        RUN_JOB


rule publish_report:
    """The report, and the tables and curves of sweeps."""
    input:
        unpack(plan.publication(".report")),
    output:
        page=for_report("report.html"),
        index=f"{PUBLISHED}/.report/index.json",
    log:
        f"{PUBLISHED}/.report/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    message:
        "publish: report"
    shell:
        RUN_JOB


rule publish_papers:
    """The tables and figures of the target `papers`."""
    input:
        unpack(plan.publication(".papers")),
    output:
        tables=[for_report(file) for file in STUDIES["papers"].outputs],
        index=f"{PUBLISHED}/.papers/index.json",
    log:
        f"{PUBLISHED}/.papers/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    message:
        "publish: papers"
    shell:
        RUN_JOB


rule publish_splits:
    """The tables and figures of the target `splits`."""
    input:
        unpack(plan.publication(".splits")),
    output:
        tables=[for_report(file) for file in STUDIES["splits"].outputs],
        index=f"{PUBLISHED}/.splits/index.json",
    log:
        f"{PUBLISHED}/.splits/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    message:
        "publish: splits"
    shell:
        RUN_JOB


rule publish_comparison:
    """The tables and figures of the target `comparison`."""
    input:
        unpack(plan.publication(".comparison")),
    output:
        tables=[for_report(file) for file in STUDIES["comparison"].outputs],
        index=f"{PUBLISHED}/.comparison/index.json",
    log:
        f"{PUBLISHED}/.comparison/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    message:
        "publish: comparison"
    shell:
        RUN_JOB
