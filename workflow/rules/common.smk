# Reads the configuration, and connects the rules to the plan.

import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

ROOT = Path(str(workflow.current_basedir)).parent.parent
sys.path.insert(0, str(ROOT / "workflow"))  # a checkout runs its own code

from pixlabel.config.files import refuse_yaml_traps
from pixlabel.config.project import EXPERIMENT_NAME
from pixlabel.core.errors import InputError
from pixlabel.pipeline.planning.lock import lock_folder
from pixlabel.pipeline.planning.outputs import STATE
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.planning.prune import KEY, prune
from pixlabel.pipeline.planning.source import PACKAGE
from pixlabel.pipeline.planning.targets import asked_for
from pixlabel.config.studies import STUDIES

# Snakemake would merge a second file into this one, and build the demo beside the user's experiments.
if not workflow.overwrite_configfiles:

    configfile: "config.yaml" if Path("config.yaml").exists() else str(ROOT / "config.yaml")


@contextmanager
def plain_errors():
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)


with plain_errors():
    plan = Plan(config, await_survey=lambda key: checkpoints.survey.get(key=key))
    if workflow.is_main_process:
        for file in workflow.configfiles:
            refuse_yaml_traps(Path(file))
        plan.audit_publications()


wildcard_constraints:
    key=KEY,
    experiment=EXPERIMENT_NAME,


onstart:
    with plain_errors():
        plan.lock = lock_folder()
    if workflow.local_exec:
        # It is meant for clusters, and starts a timer for each job that then wakes the scheduler every second.
        workflow.scheduler.job_rate_limiter = None


@cache
def targets():
    """Snakemake says what was asked for only once the rules are read."""
    asked = asked_for(workflow.dag_settings.targets, plan.project)
    plan.check(asked)
    return asked


def in_job(step, name):
    return str(plan.cache / step / "{key}" / name)


def job(step, wildcards):
    return plan.job(plan.cache / step / wildcards.key)


def inputs(step):
    # A key names its inputs' content, so their dates do not matter.
    return lambda wildcards: [ancient(path) for path in job(step, wildcards)["inputs"]]


def wish(step, name):
    return lambda wildcards: job(step, wildcards)[name]


def growing(step, name):
    return lambda wildcards, attempt: job(step, wildcards)[name] * attempt


def gpus(step):
    def wanted(wildcards):
        return 1 if job(step, wildcards)["environment"] == "pretrained" else None

    return {"gpu": wanted} if plan.project.configuration.gpus and step != "download" else {}


def environment(step):
    return lambda wildcards: str(ROOT / "envs" / f"{job(step, wildcards)['environment']}.yaml")


def launcher(wildcards, output):
    """The command that runs the job whose receipt this is."""
    in_conda = "conda" in {method.name.lower() for method in workflow.deployment_settings.deployment_method}
    job_file = Path(output.receipt).with_name("job.json")
    return ["python" if in_conda else sys.executable, "-P", str(PACKAGE / "pipeline/launch.py"), str(job_file)]


def surveys(wildcards):
    """Asked for first, so that all datasets are checked side by side."""
    with plain_errors():
        return plan.prepare(plan.surveys(targets()))


def everything(wildcards):
    """Intermediates too, so that one that has gone is built again."""
    with plain_errors():
        return plan.prepare(plan.publications(targets()).values())


def downloads(wildcards):
    with plain_errors():
        return plan.prepare(plan.downloads(targets()))


def publication(name):
    """Its job file changes with what is to be published, and so makes the published files out of date."""

    def needs(wildcards):
        with plain_errors():
            task = plan.publication(name.format(**wildcards), targets())
            plan.prepare([task])
        return [str(task.folder / "job.json"), *(ancient(needed.receipt) for needed in task.inputs)]

    return needs


def in_publication(name, file):
    return str(STATE / "publish" / name / file)


def prune_cache():
    with plain_errors():
        freed = prune(plan.cache, plan.publications(targets()).values())
    print(f"Freed {freed / 1e6:,.1f} MB in {plan.cache}")


def published(file):
    """Marked for `snakemake --report`, unless it is a model or only another format of a table."""
    path = f"results/{file}"
    if path.endswith((".h5", ".md", ".tex")):
        return path
    return report(path, category=str(Path(file).parent).replace(".", "report"))
