"""The keys of `prior: scene`."""

from pixlabel.config.methods.fisher_codes import FisherSettings
from pixlabel.config.parts import Choice, Needs, Part
from pixlabel.config.settings import Settings


class SceneCalibration(Settings):
    scene_presence: bool = True
    """Whether the prior says which classes the image seems to hold."""
    scene_position: bool = True
    """Whether the prior says where in an image each class usually lies."""


class Scene(Choice, SceneCalibration, FisherSettings):
    def part(self) -> Part:
        return Part(
            "scene_prior",
            self.only(FisherSettings),
            self.encoders(),
            self.only(SceneCalibration),
            needs=Needs.within(self),
        )
