"""Groups of configuration keys. Each travels to the part that reads it, under the names that users type."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Group = TypeVar("Group", bound="Settings")


class Settings(BaseModel):
    """Each field's docstring is its entry in the reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def only(self, group: type[Group], **changes: Any) -> Group:
        """The keys of one group among these, so that a step depends on no key that it does not read."""
        return group.model_construct(  # type: ignore[return-value]
            **{key: value for key, value in self if key in group.model_fields} | changes
        )


class Seeded(Settings):
    seed: int = Field(0, ge=0)
    """Seeds all random choices."""


class Budgeted(Seeded):
    memory_mb: int = Field(1200, ge=1, le=10_000_000)
    """The memory that training samples may take. Beyond it, training takes fewer and says so."""
