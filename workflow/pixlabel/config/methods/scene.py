"""The keys of `prior: scene`."""

from dataclasses import replace

from pixlabel.config.methods.fisher_codes import FisherCodes
from pixlabel.config.settings import Part


class Scene(FisherCodes):
    scene_presence: bool = True
    """Whether the prior says which classes the image seems to hold."""
    scene_position: bool = True
    """Whether the prior says where in an image each class usually lies."""

    def part(self) -> Part:
        calibration = {"presence": self.scene_presence, "position": self.scene_position}
        return replace(self.reading_codes("scene_prior"), calibration=calibration)
