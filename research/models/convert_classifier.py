"""Turns a cross-encoder's checkpoint into an int8 ONNX model: `python -m ... CHECKPOINT OUT`."""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModelForSequenceClassification

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def convert(checkpoint: Path, out: Path) -> None:
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint, attn_implementation="eager").eval()
    example = {name: torch.ones((1, 16), dtype=torch.int64) for name in INPUTS}
    full_precision = out / "float.onnx"
    torch.onnx.export(
        model,
        (example,),
        full_precision,
        input_names=INPUTS,
        dynamic_axes={name: {1: "tokens"} for name in INPUTS},
        dynamo=False,
    )
    # Seven-bit weights, since eight overflow on processors that lack VNNI.
    quantize_dynamic(full_precision, out / "model.onnx", per_channel=True, reduce_range=True)
    full_precision.unlink()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
