"""Everything that shapes Talk3D's training, and the presets."""

from typing import Any

from pydantic import Field

from reference_model.training.schedule import Schedule, from_preset

PIXEL_SECONDS = 8e-7


class Settings(Schedule):
    """The defaults are the `paper` preset."""

    generator = "talk3d"

    sync_loss: bool = True
    eye_token: bool = True
    rotation_token: bool = True
    landmark_token: bool = True

    plane_size: int = Field(default=256, ge=16, le=512, multiple_of=8)
    """The side of each of the three planes. Attention works at an eighth of it."""
    width: int = Field(default=64, ge=8, le=256, multiple_of=8)
    """Channels in the outer layers of the U-Net and of the super-resolution."""
    samples: int = Field(default=48, ge=2, le=256)
    shell: float = Field(default=0.25, gt=0, le=1)
    """How far before and behind the rough shape a ray is sampled, in scene units."""

    listening_steps: int = Field(default=4000, ge=0)
    """Steps for the sync network, before all else."""
    identity_steps: int = Field(default=5000, ge=1)
    motion_steps: int = Field(default=50_000, ge=0)
    frames: int = Field(default=4, ge=1, le=256)
    """Whole frames in a step."""
    plane_rate: float = Field(default=3e-2, gt=0)
    network_rate: float = Field(default=1e-3, gt=0)
    audio_rate: float = Field(default=2e-4, ge=0)

    mouth_weight: float = Field(default=10.0, ge=0)
    sync_weight: float = Field(default=0.01, ge=0)
    lpips_weight: float = Field(default=0.02, ge=0)
    identity_weight: float = Field(default=0.02, ge=0)
    judged_steps: int = Field(default=1, ge=1)
    """LPIPS and DINOv2 are costly. They judge the first frame of one step in so many."""
    judged_pixels: int = Field(default=1024, ge=32)
    """At full size, LPIPS sees a random square of at most this side."""

    @property
    def steps(self) -> int:
        return self.identity_steps + self.motion_steps

    def seconds(self, training_frames: int, size: int) -> float:
        """Roughly what the training takes on one core."""
        return PIXEL_SECONDS * self.steps * self.frames * size**2 * (self.width / 32) ** 2

    def described(self, trunk: str) -> str:
        return f"Talk3D for {self.identity_steps} + {self.motion_steps} steps of {self.frames} frames"


_CPU = Settings(
    plane_size=96,
    width=32,
    samples=6,
    shell=0.09,
    listening_steps=1500,
    identity_steps=600,
    motion_steps=5000,
    frames=3,
    network_rate=2e-3,
    judged_steps=20,
    judged_pixels=64,
    checkpoint_steps=500,
)
PRESETS = {
    "cpu": _CPU,
    "quick": _CPU.changed(listening_steps=500, identity_steps=150, motion_steps=650, frames=2),
    "tiny": _CPU.changed(
        plane_size=48,
        width=16,
        listening_steps=40,
        identity_steps=80,
        motion_steps=60,
        frames=2,
        lpips_weight=0,
        identity_weight=0,
    ),
    "paper": Settings(),
}


def preset(name: str, /, **changes: Any) -> Settings:
    return from_preset(PRESETS, name, **changes)
