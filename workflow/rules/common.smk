# Reads the configuration, and plans the run. docs/architecture.md says how jobs get their keys.

import sys
from pathlib import Path

ROOT = Path(str(workflow.current_basedir)).parent.parent
sys.path.insert(0, str(ROOT / "workflow"))  # a checkout runs its own code

from pixlabel.config.default_file import default_file, unwanted_demo
from pixlabel.config.project import EXPERIMENT_NAME
from pixlabel.config.studies import STUDIES
from pixlabel.config.yaml_traps import refuse_yaml_traps
from pixlabel.pipeline.planning.outputs import STATE
from pixlabel.pipeline.index import KEY
from pixlabel.pipeline.planning.run import Run, plain_errors

# Snakemake would merge a second file into this one, and build the demo beside the user's experiments.
if not workflow.overwrite_configfiles:
    with plain_errors():
        config_file = default_file(ROOT)

    configfile: str(config_file)

    for name in unwanted_demo(config_file, ROOT, workflow.config_settings.overwrite_config):
        config["experiments"].pop(name, None)


with plain_errors():
    for file in workflow.configfiles if workflow.is_main_process else ():
        refuse_yaml_traps(Path(file))

plan = Run(workflow, config, ROOT, await_survey=lambda key: checkpoints.survey.get(key=key))
CACHE = str(plan.project.cache)

# A job's file names its function in pixlabel/pipeline/steps, and holds its arguments.
RUN_JOB = "{params.command:q} {threads} 2>&1 | tee {log:q}"


wildcard_constraints:
    key=KEY,
    experiment=EXPERIMENT_NAME,


# Jobs that share a submission would add up their GPUs. With this limit they take turns on one.
resource_scopes:
    gpu="local",


if workflow.global_resources.get("gpu").value is None:
    workflow.register_resource("gpu", 1)


onstart:
    if workflow.local_exec:
        # It starts a timer for each job, which then wakes the scheduler every second. No option turns it off.
        workflow.scheduler.job_rate_limiter = None


def published(file):
    """Snakemake would delete it before the job, which could then not keep a user's edits."""
    return update(f"results/{file}")


def for_report(file):
    """A published file, marked for `snakemake --report` unless it is only another format of a table."""
    if file.endswith((".md", ".tex")):
        return published(file)
    return report(published(file), category=str(Path(file).parent).replace(".", "report"))
