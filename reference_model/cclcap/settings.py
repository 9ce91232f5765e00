"""Everything that shapes CCLCap's training, and the presets."""

from typing import Any

from pydantic import Field

from reference_model.training.schedule import Schedule, from_preset

STEP_SECONDS = 0.12


class Settings(Schedule):
    """The defaults are the `paper` preset."""

    generator = "cclcap"

    source: str = ""
    """The folder of the source speaker's recordings."""
    capsules: bool = True
    """The capsule discriminator and its adversarial loss."""
    cycle_loss: bool = True
    adversarial_weight: float = Field(default=0.005, ge=0)
    cycle_weight: float = Field(default=0.1, ge=0)

    voice_width: int = Field(default=512, ge=8, le=1024)
    code_size: int = Field(default=8, ge=1, le=256)
    """The numbers that each direction of the encoder's last LSTM hands on."""
    code_steps: int = Field(default=4, ge=1, le=32)
    """The steps of 10 ms that share one code."""
    warp: float = Field(default=0.12, ge=0, le=0.5)
    """In training the encoder hears frequencies stretched by up to this share, as from other throats."""
    lip_rows: int = Field(default=144, ge=24, le=384, multiple_of=24)
    """The height of the lip pictures. They are a third wider."""
    lip_width: int = Field(default=128, ge=8, le=256, multiple_of=4)

    voice_steps: int = Field(default=25_000, ge=1)
    lip_steps: int = Field(default=25_000, ge=1)
    batch: int = Field(default=8, ge=1, le=256)
    rate: float = Field(default=1e-3, gt=0)

    @property
    def steps(self) -> int:
        return self.voice_steps + self.lip_steps

    def seconds(self, training_frames: int, size: int) -> float:
        """Roughly what the training takes on one core."""
        return STEP_SECONDS * self.steps * self.batch / 8 * (self.voice_width / 96) ** 2

    def described(self, trunk: str) -> str:
        return f"CCLCap for {self.voice_steps} + {self.lip_steps} steps of {self.batch} excerpts"


_CPU = Settings(
    voice_width=96,
    lip_rows=72,
    lip_width=32,
    voice_steps=2500,
    lip_steps=1500,
    rate=3e-3,
    checkpoint_steps=500,
)
PRESETS = {
    "cpu": _CPU,
    "quick": _CPU.changed(voice_steps=500, lip_steps=200, lip_rows=48, batch=6),
    "tiny": _CPU.changed(voice_width=32, lip_rows=24, lip_width=16, voice_steps=120, lip_steps=80, batch=4),
    "paper": Settings(),
}


def preset(name: str, /, **changes: Any) -> Settings:
    return from_preset(PRESETS, name, **changes)
