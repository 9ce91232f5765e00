"""Everything that shapes a training, and the presets."""

from typing import Any, Self

from pydantic import Field

from tfgeval.documents import Typed, validate
from tfgeval.errors import unknown


class Settings(Typed):
    """The defaults are the `paper` preset."""

    depth: bool = True
    """Depth supervision (Eq. 10)."""
    feedback: bool = True
    """Lip-shape feedback (Eq. 7)."""
    event_gate: bool = True
    """The audio-event gate (Eq. 6)."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    depth_weight: float = Field(default=0.02, ge=0)
    lpips_weight: float = Field(default=0.001, ge=0)
    lip_features: int = Field(default=20, ge=1, le=256)
    normalise_lips: bool = True

    coarse_steps: int | None = Field(default=None, ge=1)
    """None is 15 steps for each training frame."""
    fine_steps: int | None = Field(default=None, ge=0)
    """None is 5 steps for each training frame."""
    rays: int = Field(default=65_536, ge=16, le=2**20)
    frames: int = Field(default=1, ge=1, le=1024)
    """How many frames share the rays of one step."""
    fine_rays: int = Field(default=0, ge=0, le=2**20)
    """Scattered rays beside the patch in each fine step."""
    mouth_share: float = Field(default=0.0, ge=0, le=1)
    """The share of scattered rays that aim at the lip square."""
    listening_steps: int = Field(default=0, ge=0)
    """Steps in which the audio encoder alone learns to predict the lip landmarks, before all else."""
    listening_noise: float = Field(default=0.0, ge=0)
    """Added to the speech features in those steps, in their standard deviations."""
    listening_decay: float = Field(default=0.1, ge=0)
    """The weight decay in those steps. Like the noise, it keeps the encoder from learning takes by heart."""

    grid_rate: float = Field(default=1e-2, gt=0)
    network_rate: float = Field(default=1e-3, gt=0)
    audio_rate: float = Field(default=1e-3, ge=0)
    momentum: float = Field(default=0.0, ge=0, lt=1)
    feedback_noise: float = Field(default=0.7, ge=0)
    """In standard deviations of the lips' own motion."""
    feedback_dropout: float = Field(default=0.5, ge=0, le=1)

    shell: float = Field(default=0.2, gt=0, le=1)
    """How far before and behind the head's rough shape the field may be dense, in scene units."""
    occupancy_decay: float = Field(default=0.95, gt=0, le=1)
    thinness_weight: float = Field(default=0.0, ge=0)
    """On the variance of depth along a ray. A thin surface takes fewer samples than a mist."""
    cutoff: float = Field(default=1e-4, ge=0, lt=1)
    """The transmittance at which a ray stops."""
    speech_gain: float = Field(default=1.0, ge=0, le=2)
    """In rendering, the encoded sound is moved this many times as far from its mean.

    On a sound that it has not heard, a network hedges, and the mouth opens too little.
    """
    checkpoint_steps: int = Field(default=5000, ge=1)
    """Steps between two checkpoints, each with a validation score and a preview."""

    def changed(self, /, **changes: Any) -> Self:
        return validate(type(self), self.model_dump() | changes, "Settings")

    def steps(self, training_frames: int) -> tuple[int, int]:
        """Of the coarse and of the fine stage."""
        fine = 5 * training_frames if self.fine_steps is None else self.fine_steps
        return self.coarse_steps or 15 * training_frames, fine


_CPU = Settings(
    coarse_steps=6000,
    fine_steps=1000,
    rays=4096,
    frames=48,
    fine_rays=2048,
    mouth_share=0.5,
    lpips_weight=0,
    listening_steps=4000,
    listening_decay=0.3,
    listening_noise=0.5,
    network_rate=3e-3,
    audio_rate=2e-4,
    momentum=0.9,
    shell=0.05,
    occupancy_decay=0.88,
    thinness_weight=0.5,
    cutoff=1e-2,
    speech_gain=1.12,
    checkpoint_steps=1000,
)
PRESETS = {
    "cpu": _CPU,
    "quick": _CPU.changed(
        coarse_steps=1500, fine_steps=100, rays=2048, fine_rays=1024, listening_steps=1000, lpips_weight=0.001
    ),
    "tiny": _CPU.changed(
        coarse_steps=170,
        fine_steps=30,
        rays=768,
        frames=8,
        fine_rays=512,
        mouth_share=0.3,
        listening_steps=100,
    ),
    "paper": Settings(),
}


def preset(name: str, /, **changes: Any) -> Settings:
    if (found := PRESETS.get(name.strip().lower())) is None:
        raise unknown("preset", name, PRESETS)
    return found.changed(**changes)
