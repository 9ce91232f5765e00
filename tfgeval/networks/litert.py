"""Running `.tflite` graphs, whole or in parts, on one thread each and without LiteRT's start-up notice."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tfgeval.arrays import Array
from tfgeval.errors import InputError

_STDERR = 2
_NOTICE = re.compile(rb"INFO: Created TensorFlow Lite XNNPACK delegate for CPU\.\r?\n")
_first_start = threading.Lock()
_started = threading.Event()

_Interpreter = tuple[Any, list[int], list[int]]
"""With the indices of its inputs and of its outputs."""


class Graph:
    """A `.tflite` model for any number of threads. A call takes an idle interpreter, or makes one."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: list[_Interpreter] = []

    def __call__(self, *inputs: Array) -> list[Array]:
        """The outputs for one item. Neither inputs nor outputs have a batch axis."""
        with self._interpreter() as (interpreter, sources, results):
            for index, value in zip(sources, inputs, strict=True):
                interpreter.set_tensor(index, value[None])
            interpreter.invoke()
            return [interpreter.get_tensor(index)[0] for index in results]

    def input_shapes(self) -> list[tuple[int, ...]]:
        with self._interpreter() as (interpreter, _, _):
            return [tuple(detail["shape"][1:].tolist()) for detail in interpreter.get_input_details()]

    @contextmanager
    def _interpreter(self) -> Iterator[_Interpreter]:
        try:
            taken = self._idle.pop()
        except IndexError:
            taken = self._new_interpreter()
        yield taken
        self._idle.append(taken)

    def _new_interpreter(self) -> _Interpreter:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._content, num_threads=1)
        with _first_notice_hidden():
            interpreter.allocate_tensors()
        sources = [detail["index"] for detail in interpreter.get_input_details()]
        return interpreter, sources, [detail["index"] for detail in interpreter.get_output_details()]


@cache
def load_graph(path: Path, *input_shapes: tuple[int, ...]) -> Graph:
    """The model in a file, once it is known to take inputs of these shapes."""
    graph = Graph(path.read_bytes())
    try:
        fits = graph.input_shapes() == list(input_shapes)
    except (ValueError, RuntimeError):
        fits = False
    if not fits:
        raise wrong_model(path)
    return graph


def wrong_model(path: Path) -> InputError:
    return InputError(f"{path} is not the .tflite model that its name stands for. See `tfgeval models list`.")


def part_of(model: Any, inputs: list[str], outputs: list[str]) -> Graph:
    """The operators of a `schema_py_generated.ModelT` that lead from some tensors to others, by name."""
    import copy

    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    whole = model.subgraphs[0]
    number = {tensor.name.decode(): index for index, tensor in enumerate(whole.tensors)}
    graph = copy.copy(whole)
    graph.inputs, graph.outputs = [number[name] for name in inputs], [number[name] for name in outputs]
    needed, graph.operators = set(graph.outputs), []
    for operator in reversed(whole.operators):
        if needed.intersection(operator.outputs).difference(graph.inputs):
            graph.operators.insert(0, operator)
            needed.update(operator.inputs)
    part = copy.copy(model)
    part.subgraphs = [graph]
    codes = {operator.opcodeIndex for operator in graph.operators}
    part.operatorCodes = [  # LiteRT resolves every code in the table, used or not
        code if index in codes else schema.OperatorCodeT() for index, code in enumerate(model.operatorCodes)
    ]
    builder = flatbuffers.Builder(1 << 22)
    builder.Finish(part.Pack(builder), file_identifier=b"TFL3")
    return Graph(bytes(builder.Output()))


@contextmanager
def _first_notice_hidden() -> Iterator[None]:
    """LiteRT announces its first interpreter on the process's stderr, and has no switch for that."""
    with _first_start:
        if _started.is_set():
            yield
            return
        with tempfile.TemporaryFile() as held:
            kept = os.dup(_STDERR)
            os.dup2(held.fileno(), _STDERR)
            try:
                yield
                _started.set()
            finally:
                os.dup2(kept, _STDERR)
                os.close(kept)
                held.seek(0)
                os.write(_STDERR, _NOTICE.sub(b"", held.read()))  # what other threads wrote meanwhile
