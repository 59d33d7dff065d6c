"""An 8-bit ONNX graph built from a BERT model's published weights, so that running it needs no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper
from safetensors import safe_open

# Seven bits, because processors without VNNI saturate when they multiply two full bytes.
WEIGHT_RANGE = 63
RUNTIME_DOMAIN = "com.microsoft"
STANDARD_OPERATORS = ("Add", "LayerNormalization")


def bert_graph(config: dict[str, Any], weights_file: Path) -> tuple[bytes, dict[str, np.ndarray]]:
    """The serialised graph from `input_ids` (texts, tokens), with no padding, to the last layer's states.

    Its constants come beside it, by name: inside it, they would be copied several times on loading.
    """
    graph = _Graph(safe_open(weights_file, "numpy"), config["layer_norm_eps"])
    states = graph.embed("input_ids")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [graph.dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = graph.add("MultiHeadAttention", parts, num_heads=config["num_attention_heads"])
        states = graph.residual(attended, states, f"{layer}.attention.output")
        widened = graph.add("FastGelu", [graph.dense(states, f"{layer}.intermediate.dense")])
        states = graph.residual(widened, states, f"{layer}.output")
    return graph.serialise("input_ids", states), graph.constants


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, weights: Any, epsilon: float) -> None:
        self.weights, self.epsilon = weights, epsilon
        self.stored_names = {name.removeprefix("bert."): name for name in weights.keys()}  # noqa: SIM118
        self.nodes: list[NodeProto] = []
        self.constants: dict[str, np.ndarray] = {}

    def add(self, operator: str, inputs: list, outputs: int = 1, **attributes: Any) -> str:
        names = [self._constant(given) if isinstance(given, np.ndarray) else given for given in inputs]
        results = [f"{operator}_{len(self.nodes)}_{number}" for number in range(outputs)]
        domain = "" if operator in STANDARD_OPERATORS else RUNTIME_DOMAIN
        self.nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
        return results[0]

    def embed(self, ids: str) -> str:
        words, positions, segments = (
            self._weight(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        inputs = [ids, "", words, positions + segments[0], "", *self._norm("embeddings")]
        return self.add("EmbedLayerNormalization", inputs, outputs=2, epsilon=self.epsilon)

    def dense(self, states: str, name: str) -> str:
        matrix, bias = self._weight(f"{name}.weight").T, self._weight(f"{name}.bias")
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / WEIGHT_RANGE
        return self.add(
            "DynamicQuantizeMatMul", [states, np.round(matrix / scale).astype(np.int8), scale, "", bias]
        )

    def residual(self, states: str, skipped: str, name: str) -> str:
        total = self.add("Add", [self.dense(states, f"{name}.dense"), skipped])
        return self.add("LayerNormalization", [total, *self._norm(name)], epsilon=self.epsilon)

    def serialise(self, ids: str, states: str) -> bytes:
        inputs = [helper.make_tensor_value_info(ids, TensorProto.INT32, ["texts", "tokens"])]
        outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)]
        graph = helper.make_graph(
            self.nodes, "bert", inputs, outputs, list(map(self._external, self.constants))
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def _weight(self, name: str) -> np.ndarray:
        return self.weights.get_tensor(self.stored_names[name]).astype(np.float32, copy=False)

    def _norm(self, name: str) -> list[np.ndarray]:
        return [self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.ascontiguousarray(array)
        return name

    def _external(self, name: str) -> TensorProto:
        array = self.constants[name]
        return TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
