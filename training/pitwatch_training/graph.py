"""Turn numpy arithmetic into an ONNX graph.

A learner writes its prediction once, as `forward(rows)`. Given an array, that computes numbers;
given a `Tensor`, the same lines record ONNX nodes. The arithmetic is in float64, since kernel
models subtract large and nearly equal sums; only the graph's ends are float32.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import TensorProto, helper, numpy_helper

from pitwatch.models.manifest import INPUT_TENSOR

Values: TypeAlias = Any
"""A two-dimensional float64 array, or the `Tensor` that stands for one."""

# Pinned: onnx's own defaults are newer than onnxruntime can load.
IR_VERSION = 8
OPSETS = {"": 17, "ai.onnx.ml": 3}

_OPERATORS: dict[np.ufunc, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.negative: "Neg",
    np.exp: "Exp",
    np.log: "Log",
    np.sqrt: "Sqrt",
    np.tanh: "Tanh",
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> "Tensor":
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return Tensor(self, output)

    def constant(self, value: object, dtype: type = np.float64) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name


class Tensor(NDArrayOperatorsMixin):
    def __init__(self, graph: _Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "Tensor":
        # `a += b` arrives with `out=a`; a new node is right for that too, since `a` is rebound.
        names = [
            operand.name if isinstance(operand, Tensor) else self.graph.constant(operand)
            for operand in operands
        ]
        return self.graph.apply(_OPERATORS[ufunc], *names)

    def __getitem__(self, index: tuple[slice, Sequence[int]]) -> "Tensor":
        """Only `tensor[:, columns]`."""
        columns = self.graph.constant(index[1], np.int64)
        return self.graph.apply("Gather", self.name, columns, axis=1)

    def through_trees(self, ensemble: Any, width: int) -> "Tensor":
        """The prediction of a scikit-learn tree model, which skl2onnx makes into one node."""
        from skl2onnx import to_onnx  # slow to import, and workers never export

        converted = to_onnx(ensemble, np.zeros((1, width), np.float32), target_opset=OPSETS)
        (trees,) = converted.graph.node
        single = self.graph.apply("Cast", self.name, to=TensorProto.FLOAT)
        result = self.graph.apply(trees.op_type, single.name, domain=trees.domain)
        self.graph.nodes[-1].attribute.extend(trees.attribute)
        return self.graph.apply("Cast", result.name, to=TensorProto.DOUBLE)


def trace(outputs_of: Callable[[Values], Mapping[str, Values]], width: int) -> bytes:
    """The ONNX file of a function from rows of `width` inputs to named single columns."""
    graph = _Graph()
    outputs = outputs_of(graph.apply("Cast", INPUT_TENSOR, to=TensorProto.DOUBLE))
    for name, tensor in outputs.items():
        graph.nodes.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "pitwatch",
            [helper.make_tensor_value_info(INPUT_TENSOR, TensorProto.FLOAT, [None, width])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, 1]) for name in outputs],
            graph.constants,
        ),
        producer_name="pitwatch",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in OPSETS.items()],
    )
    onnx.checker.check_model(model)
    serialised: bytes = model.SerializeToString()
    return serialised
