"""All the tasks that a configuration's targets need."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from pixlabel.config.experiment import Experiment
from pixlabel.config.methods.auto import Profile
from pixlabel.config.parts import with_inputs
from pixlabel.config.project import Project
from pixlabel.config.validation import BAD_KEYS, suggestion
from pixlabel.core.devices import has_gpu
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems
from pixlabel.pipeline.planning import outputs
from pixlabel.pipeline.planning.cache import Cache
from pixlabel.pipeline.planning.dataset import Source, Surveyed
from pixlabel.pipeline.planning.flow import Flow, weights
from pixlabel.pipeline.planning.job_files import JobFiles
from pixlabel.pipeline.planning.new_images import NewImages
from pixlabel.pipeline.planning.targets import OWN, study_project
from pixlabel.pipeline.planning.tasks import Task

Pair = tuple[Source, Experiment]


class Plan:
    def __init__(
        self,
        project: Project,
        await_survey: Callable[[str], object] = lambda key: None,
        *,
        read_only: bool = False,
        submits: bool = False,
        is_forced: Callable[[Task], bool] = lambda task: False,
    ) -> None:
        """`await_survey(key)` raises until that survey has run: it is Snakemake's checkpoint.

        `submits` says that the jobs run on other machines.
        """
        self._submits = submits
        self.project = project
        self.cache = Cache(project.cache, read_only)
        self.jobs = JobFiles(read_only, is_forced)
        self._await_survey = await_survey
        self._flows: dict[tuple[str, str], Flow] = {}
        self.experiments = cache(self._experiments)
        self._publications = cache(self._plan_publications)
        self._new_images = cache(partial(NewImages.of, self.cache))

    def check(self, targets: Sequence[str]) -> None:
        """Look at every input now, so that problems come together and before any job."""
        pairs = self._pairs(targets)
        first_of_name = {experiment.name: experiment for _, experiment in pairs}
        for _, experiment in pairs:
            if experiment != first_of_name[experiment.name]:
                raise InputError(
                    f"experiments.{experiment.name}: a built-in target uses this name. Choose another."
                )
        inputs = [*{source.name: source.files for source, _ in pairs}.values()]
        inputs += [new.files for pair in pairs for new in self._new(*pair)]
        folders = [outputs.RESULTS / experiment.name for _, experiment in pairs]
        outputs.refuse_inputs_below(folders, (file for files in inputs for file in files))
        self.jobs.prepare(self.surveys(targets))
        self.cache.tag()

    def survey(self, source: Source, experiment: Experiment) -> Task:
        return source.survey(experiment.keys, self.project.configuration.shards)

    def surveys(self, targets: Iterable[str]) -> list[Task]:
        pairs = self._pairs(targets)
        return [self.survey(*pair) for pair in pairs] + [
            new.survey for pair in pairs for new in self._new(*pair)
        ]

    def downloads(self, targets: Iterable[str]) -> list[Task]:
        pairs = self._pairs(targets)
        # `auto` may need whatever it would for many full masks.
        widest = [experiment.suited_to(Profile(100, 1.0, 3)) for _, experiment in pairs]
        parts = with_inputs(choice.part() for experiment in widest for choice in experiment.choices)
        datasets = [task for source, _ in pairs for task in source.content.tasks]
        return datasets + [weights(self.cache, part) for part in parts if part.pretrained]

    def flows(self, targets: Iterable[str]) -> list[Flow]:
        flows: dict[str, Flow] = {}
        for source, experiment in self._pairs(targets):
            survey = self.survey(source, experiment)
            self._await_survey(survey.key)
            if (key := (survey.key, experiment.name)) not in self._flows:
                dataset = Surveyed.of(source, survey)
                suited = experiment.suited_to(dataset.profile)
                self._flows[key] = Flow(self.cache, suited, dataset, self._device(suited))
            flows[experiment.name] = self._flows[key]
        return list(flows.values())

    def publication(self, name: str, targets: Sequence[str]) -> Task:
        publications = self.publications(targets)
        if name not in publications:
            experiments = [known for known in publications if not known.startswith(".")]
            raise InputError(f"results/{name}: no such experiment. {suggestion(name, experiments)}")
        return publications[name]

    def publications(self, targets: Sequence[str]) -> dict[str, Task]:
        return self._publications(tuple(targets))

    def _plan_publications(self, targets: Sequence[str]) -> dict[str, Task]:
        """By the name of their folder: one for each experiment and study, and one for the report."""
        flows = self.flows(targets)
        studies = {
            name: outputs.tables(self.cache.folder, name, self.flows([name]))
            for name in targets
            if name != OWN
        }
        tasks = [
            *(outputs.publish_experiment(flow, self._labelling_new(flow)) for flow in flows),
            *(outputs.publish_files(name, task) for name, task in studies.items()),
            outputs.publish_files("report", outputs.report(self.cache.folder, flows, list(studies.values()))),
        ]
        return {task.folder.name: task for task in tasks}

    def _device(self, experiment: Experiment) -> str:
        if not experiment.needs.gpu:
            return "cpu"
        if experiment.keys.device != "auto":
            return experiment.keys.device
        # A dry run submits nothing, but must plan the same jobs as the real one.
        asks_for_one = self.project.configuration.gpus and (self._submits or shutil.which("sbatch"))
        return "cuda" if asks_for_one or (not self._submits and has_gpu()) else "cpu"

    def _new(self, source: Source, experiment: Experiment) -> list[NewImages]:
        return (
            [self._new_images(experiment.keys.label, source.settings.axes)] if experiment.keys.label else []
        )

    def _labelling_new(self, flow: Flow) -> list[Task]:
        for new in self._new(flow.dataset.source, flow.experiment):
            self._await_survey(new.survey.key)
            return list(new.tasks(flow))
        return []

    def _pairs(self, targets: Iterable[str]) -> list[Pair]:
        return [pair for target in targets for pair in self.experiments(target)]

    def _experiments(self, target: str) -> list[Pair]:
        project = self.project if target == OWN else study_project(target)
        if not project.experiments:
            raise InputError("experiments: the configuration has none. config.yaml shows how to add one.")
        problems, sources = Problems(), dict[str, Source]()
        for name in dict.fromkeys(experiment.keys.dataset for experiment in project.experiments):
            with problems.gathering(BAD_KEYS):
                sources[name] = Source.of(self.cache, name, project.datasets[name])
        for experiment in project.experiments:
            with problems.gathering(BAD_KEYS):
                source = sources.get(experiment.keys.dataset)
                if experiment.keys.label:
                    self._new_images(experiment.keys.label, source.settings.axes if source else None)
        problems.raise_if_any()
        return [(sources[experiment.keys.dataset], experiment) for experiment in project.experiments]
