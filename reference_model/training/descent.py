"""Steps of a torch optimiser, and its state as plain tensors."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.optim import Optimizer


class Descent:
    def __init__(self, optimiser: Optimizer, moments: Mapping[str, Tensor] | None = None) -> None:
        self.optimiser = optimiser
        self._rates = [group["lr"] for group in optimiser.param_groups]
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in (moments or {}).items():
            number, name = key.split(".")
            like = parameters[int(number)]  # a fused optimiser needs its moments in the same memory layout
            state[int(number)][name] = torch.empty_like(like).copy_(value) if value.ndim else value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

    def moments(self) -> dict[str, Tensor]:
        state = self.optimiser.state_dict()["state"]
        return {f"{number}.{name}": value for number in state for name, value in state[number].items()}

    def step(
        self, losses: Mapping[str, Tensor], weights: Mapping[str, float], rate_share: float
    ) -> dict[str, float]:
        """Move what the losses depend on. A loss weighs 1 unless stated. Returns them, and their `total`."""
        total = sum(weights.get(name, 1) * loss for name, loss in losses.items())
        assert isinstance(total, Tensor)
        self.optimiser.zero_grad()
        total.backward()
        for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * rate_share
        self.optimiser.step()
        return {name: loss.item() for name, loss in {**losses, "total": total}.items()}


def rise_and_fall(step: int, steps: int) -> float:
    """A share of the learning rate: it rises over 20 steps, holds for half the stage, and falls to 0."""
    return min((step + 1) / 20, 1, 2 * (1 - step / steps))
