# Copies from the cache into results/.

# For each rule: its folder among the books, and the files that can be asked for by path.
PUBLICATIONS = {
    "publish": ("{experiment}", ["{experiment}/metrics.json", "{experiment}/model.h5"]),
    "publish_report": (".report", ["report.html"]),
    **{f"publish_{name}": (f".{name}", study.outputs) for name, study in STUDIES.items()},
}

for rule_name, (folder, files) in PUBLICATIONS.items():

    rule:
        name:
            rule_name
        input:
            publication(folder),
        output:
            [published(file) for file in files],
            receipt=in_publication(folder, "index.json"),
        log:
            in_publication(folder, "log.txt"),
        benchmark:
            in_publication(folder, "benchmark.tsv")
        localrule: True
        conda:
            str(ROOT / "envs" / "learn.yaml")
        threads: 1
        resources:
            mem_mb=1000,
        params:
            launcher=launcher,
        message:
            f"publish: {folder.lstrip('.').replace('{', '{wildcards.')}"
        shell:
            "{params.launcher:q} 2>&1 | tee {log:q}"
