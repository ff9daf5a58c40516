"""Turns a Llama or Granite checkpoint into an int8 ONNX model: `python -m ... CHECKPOINT OUT`.

Reading the prompt takes most of an answer's time, and int8 matrix products read it three times as fast as the usual
weight-only formats. They need int8 activations, whose outliers would ruin the model, so each product's input is first
spread by a Hadamard rotation, which the weights undo, and then scaled token by token. Tensors are converted one at a
time, so a laptop's memory is enough.
"""

import json
import sys
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401 - teaches NumPy the checkpoint's bfloat16
import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from scipy.linalg import hadamard

BLOCK = 64
ROTATION = (hadamard(BLOCK) / np.sqrt(BLOCK)).astype(np.float32)
WEIGHTS_FILE = "weights.bin"
MAPPING_ALIGNMENT = 65536
CONTRIB = "com.microsoft"
MAX_POSITIONS = 8192  # rows of the rotary table
Weights = NDArray[np.float32]


class Graph:
    """Builds ONNX nodes, and writes large constants straight to disk."""

    def __init__(self, weights_file: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._file = weights_file
        self._rotation = self.constant(ROTATION)

    def constant(self, value: ArrayLike, dtype: type | None = None) -> str:
        array: NDArray[Any] = np.asarray(value, dtype)
        name = f"constant{len(self.constants)}"
        if array.nbytes < MAPPING_ALIGNMENT:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._file.seek(-self._file.tell() % MAPPING_ALIGNMENT, 1)
        self._file.write(array.tobytes())
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, entry in {"location": WEIGHTS_FILE, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(entry))
        self.constants.append(tensor)
        return name

    def op(self, kind: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any) -> str:
        outputs = outputs or [f"value{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def linear(self, values: str, *matrices: Weights) -> list[str]:
        """Multiply `values` by each matrix, in int8."""
        blocks = self.op("Reshape", values, self.constant([-1, BLOCK]))
        rotated = self.op("MatMul", blocks, self._rotation)
        rotated = self.op("Reshape", rotated, self.constant([1, -1, matrices[0].shape[1]]))
        peak = self.op("ReduceMax", self.op("Abs", rotated), self.constant([-1]))
        step = self.op("Div", peak, self.constant(127, np.float32))
        one, zero_point = self.constant(1, np.float32), self.constant(128, np.uint8)
        quantised = self.op("QuantizeLinear", self.op("Div", rotated, step), one, zero_point)
        products = []
        for matrix in matrices:
            weights = (matrix.reshape(-1, BLOCK) @ ROTATION).reshape(matrix.shape)
            row_steps = np.abs(weights).max(axis=1) / 127
            rounded = self.constant(np.rint(weights / row_steps[:, None]).astype(np.int8).T)
            inputs = (quantised, rounded, one, self.constant(row_steps), zero_point)
            products.append(self.op("Mul", self.op("MatMulIntegerToFloat", *inputs, domain=CONTRIB), step))
        return products

    def normed_linear(self, values: str, gain: Weights, epsilon: float, *matrices: Weights) -> list[str]:
        # Half of the norm's gain moves into the weights, which evens out both sides of the product.
        moved: Weights = np.sqrt(np.abs(gain)) + np.float32(1e-6)
        normed = self.op("SimplifiedLayerNormalization", values, self.constant(gain / moved), epsilon=epsilon, axis=-1)
        return self.linear(normed, *(matrix * moved for matrix in matrices))


def _add_decoder(graph: Graph, config: dict[str, Any], checkpoint: Path) -> None:
    """Granite is Llama with three multipliers. Its fourth, `logits_scaling`, does not affect greedy decoding."""
    shards = {name: path for path in checkpoint.glob("model*.safetensors") for name in safe_open(path, "np").keys()}  # noqa: SIM118

    def weight(name: str) -> Weights:
        with safe_open(shards[f"{name}.weight"], "np") as tensors:
            return tensors.get_tensor(f"{name}.weight").astype(np.float32)

    heads, epsilon = config["num_attention_heads"], config["rms_norm_eps"]
    head_size = config["hidden_size"] // heads
    frequencies = config["rope_theta"] ** (-np.arange(0, head_size, 2) / head_size)
    angles = np.outer(np.arange(min(config["max_position_embeddings"], MAX_POSITIONS)), frequencies)
    cos, sin = graph.constant(np.cos(angles), np.float32), graph.constant(np.sin(angles), np.float32)

    table = graph.constant(weight("model.embed_tokens") * config.get("embedding_multiplier", 1), np.float16)
    residual_scale = config.get("residual_multiplier", 1)
    state = graph.op("Cast", graph.op("Gather", table, "tokens"), to=TensorProto.FLOAT)
    for index in range(config["num_hidden_layers"]):
        layer = f"model.layers.{index}"
        projections = np.vstack([weight(f"{layer}.self_attn.{part}_proj") for part in "qkv"])
        (packed,) = graph.normed_linear(state, weight(f"{layer}.input_layernorm"), epsilon, projections)
        attended = graph.op(
            "GroupQueryAttention",
            *(packed, "", "", f"past_keys{index}", f"past_values{index}", "last_position", "length", cos, sin),
            outputs=[f"attended{index}", f"keys{index}", f"values{index}"],
            domain=CONTRIB,
            num_heads=heads,
            kv_num_heads=config["num_key_value_heads"],
            do_rotary=1,
            scale=config.get("attention_multiplier", head_size**-0.5),
        )
        state = graph.op("Add", state, *graph.linear(attended, weight(f"{layer}.self_attn.o_proj") * residual_scale))
        widening = (weight(f"{layer}.mlp.gate_proj"), weight(f"{layer}.mlp.up_proj"))
        gate, up = graph.normed_linear(state, weight(f"{layer}.post_attention_layernorm"), epsilon, *widening)
        gated = graph.op("Mul", graph.op("Mul", gate, graph.op("Sigmoid", gate)), up)
        state = graph.op("Add", state, *graph.linear(gated, weight(f"{layer}.mlp.down_proj") * residual_scale))
    head = weight("model.embed_tokens" if config["tie_word_embeddings"] else "lm_head")
    wanted = graph.op("Gather", state, "wanted_rows", axis=1)
    graph.op("Identity", *graph.normed_linear(wanted, weight("model.norm"), epsilon, head), outputs=["logits"])


def convert(checkpoint: Path, out: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    is_plain = not any(map(config.get, ("rope_scaling", "attention_bias", "mlp_bias")))
    if config["model_type"] not in ("llama", "granite") or not is_plain:
        sys.exit(
            "only plain Llama-style models, such as Granite 3 and SmolLM2, run in process. Serve others through openai:"
        )
    with (out / WEIGHTS_FILE).open("wb") as weights_file:
        graph = Graph(weights_file)
        _add_decoder(graph, config, checkpoint)

    declare = helper.make_tensor_value_info
    caches = [f"{part}{index}" for index in range(config["num_hidden_layers"]) for part in ("keys", "values")]
    shape = [1, config["num_key_value_heads"], "window", config["hidden_size"] // config["num_attention_heads"]]
    inputs = [
        declare("tokens", TensorProto.INT64, [1, "count"]),
        declare("last_position", TensorProto.INT32, [1]),
        declare("length", TensorProto.INT32, []),
        declare("wanted_rows", TensorProto.INT64, ["rows"]),
        *(declare(f"past_{name}", TensorProto.FLOAT, shape) for name in caches),
    ]
    outputs = [declare("logits", TensorProto.FLOAT, None), *(declare(n, TensorProto.FLOAT, shape) for n in caches)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants),
        ir_version=10,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)],
    )
    onnx.save(model, out / "model.onnx")


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
