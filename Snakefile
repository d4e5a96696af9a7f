# download → survey → features → vocabulary → encode → train → calibrate → infer → consistency → metrics
# → tables, report; and export → label. docs/architecture.md explains how jobs are planned.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/steps.smk"
include: "workflow/rules/publish.smk"


rule all:
    """The experiments of the configuration, and their report."""
    default_target: True
    input:
        surveys,
        everything,
    message:
        "The report: results/report.html"


for study in STUDIES:

    rule:
        name:
            study
        input:
            surveys,
            everything,
        message:
            "The report: results/report.html"


rule prefetch:
    """Every download that the other targets need, for clusters whose nodes are offline."""
    input:
        downloads,


# Deletes from the cache what the configuration, or the other targets, no longer use.
rule prune:
    input:
        surveys,
    log:
        str(STATE / "prune.txt"),
    localrule: True
    run:
        prune_cache()
