from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/datasets.smk"  # download → survey
include: "workflow/rules/features.smk"  # features → vocabulary → encode
include: "workflow/rules/training.smk"  # train → calibrate → export
include: "workflow/rules/labelling.smk"  # infer → consistency → gather; label
include: "workflow/rules/results.smk"  # metrics → tables, report
include: "workflow/rules/publish.smk"


rule all:
    """The experiments of the configuration, and their report."""
    default_target: True
    input:
        surveys=plan.surveys,
        results=plan.results,
    message:
        "The report: results/report.html"


rule papers:
    """Every table and figure of both papers."""
    input:
        surveys=plan.surveys,
        results=plan.results,
    message:
        "The report: results/report.html"


rule splits:
    """Whether three cues beat one, on five splits of MSRC v1."""
    input:
        surveys=plan.surveys,
        results=plan.results,
    message:
        "The report: results/report.html"


rule comparison:
    """The methods beside each other and the peer, part by part, and with fewer images."""
    input:
        surveys=plan.surveys,
        results=plan.results,
    message:
        "The report: results/report.html"


rule prefetch:
    """Every download that the other targets need, for clusters whose nodes are offline."""
    input:
        downloads=plan.downloads,


rule prune:
    """Delete from the cache what the configuration, or the other targets, no longer use."""
    input:
        unpack(plan.pruning),
    output:
        index=f"{PUBLISHED}/.prune/index.json",
    log:
        f"{PUBLISHED}/.prune/log.txt",
    localrule: True
    conda:
        str(ROOT / "envs/learn.yaml")
    params:
        command=plan.command,
    shell:
        RUN_JOB
