"""Everything that shapes AVIST's training, and the presets."""

from typing import Any

from pydantic import Field

from reference_model.training.schedule import Schedule, from_preset

RAY_SECONDS = 8e-6


class Settings(Schedule):
    """The defaults are the `paper` preset."""

    generator = "avist"

    depth: bool = True
    """Depth supervision (Eq. 10)."""
    feedback: bool = True
    """Lip-shape feedback (Eq. 7)."""
    event_gate: bool = True
    """The audio-event gate (Eq. 6)."""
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

    def steps(self, training_frames: int) -> tuple[int, int]:
        """Of the coarse and of the fine stage."""
        fine = 5 * training_frames if self.fine_steps is None else self.fine_steps
        return self.coarse_steps or 15 * training_frames, fine

    def seconds(self, training_frames: int, size: int) -> float:
        """Roughly what the training takes on one core."""
        return RAY_SECONDS * self.rays * sum(self.steps(training_frames))

    def described(self, trunk: str) -> str:
        steps = f"{self.coarse_steps} + {self.fine_steps} steps" if self.coarse_steps else "15 + 5 epochs"
        perceptual = f", with the LPIPS loss on {trunk}" if self.lpips_weight else ""
        return f"AVIST for {steps} of {self.rays} rays, in a shell of {self.shell:g}{perceptual}"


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
    return from_preset(PRESETS, name, **changes)
