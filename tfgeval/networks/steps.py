"""Writing steps of an ONNX graph as if they were arithmetic on arrays."""

from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any

import numpy as np

from tfgeval.arrays import Array


@dataclass
class Steps:
    """The nodes written so far, and the constants that they read."""

    tensors: dict[str, Array]
    nodes: list[Any] = field(default_factory=list)

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> "Value":
        """An input is a `Value`, or anything that NumPy can make a constant of."""
        from onnx.helper import make_node

        names = [self._name(given) for given in inputs]
        output = output or f"step{len(self.nodes)}"
        self.nodes.append(make_node(operator, names, [output], **attributes))
        return Value(self, output)

    def count_to(self, stop: Any) -> Any:
        return self.add("Range", 0, stop, 1) if isinstance(stop, Value) else np.arange(stop)

    def vector(self, *numbers: Any) -> Any:
        if not any(isinstance(number, Value) for number in numbers):
            return np.array(numbers)
        parts = [number.reshape(1) if isinstance(number, Value) else [number] for number in numbers]
        return self.add("Concat", *parts, axis=0)

    def _name(self, given: Any) -> str:
        if isinstance(given, Value):
            return given.name
        name = f"constant{len(self.tensors)}"
        self.tensors[name] = np.asarray(given)
        return name


@dataclass(frozen=True)
class Value:
    """A tensor that is known only when the graph runs."""

    steps: Steps
    name: str

    __array_ufunc__ = None  # so that `array + value` comes here

    def _with(self, operator: str, other: Any) -> "Value":
        return self.steps.add(operator, self, other)

    __add__ = __radd__ = partialmethod(_with, "Add")
    __mul__ = __rmul__ = partialmethod(_with, "Mul")
    __sub__ = partialmethod(_with, "Sub")
    __floordiv__ = partialmethod(_with, "Div")
    __mod__ = partialmethod(_with, "Mod")
    __matmul__ = partialmethod(_with, "MatMul")
    take = partialmethod(_with, "Gather")

    def __rmatmul__(self, other: Array) -> "Value":
        return self.steps.add("MatMul", other, self)

    def reshape(self, *shape: Any) -> "Value":
        return self._with("Reshape", self.steps.vector(*shape))
