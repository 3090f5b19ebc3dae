"""Writes a classifier as ONNX."""

import contextlib
import copy
import io
import logging
import warnings

import torch

from insuray.handover.models import Trained


def as_onnx(model: Trained) -> bytes:
    """From `images` (N, 3, size, size; RGB from -1 to 1) to `logits`."""
    network = copy.deepcopy(model.network).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    slides = model.classifier.slides
    free = {0: torch.export.Dim.DYNAMIC} | ({3: torch.export.Dim.DYNAMIC} if slides else {})
    example = torch.zeros(2, 3, model.size, model.size * (1 + slides))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["images"],
            output_names=["logits"],
            dynamic_shapes=(free,),
            verbose=False,
        )
    assert program
    proto = program.model_proto
    for part in (
        proto.graph,
        *proto.graph.node,
        *proto.graph.input,
        *proto.graph.output,
        *proto.graph.value_info,
    ):
        del part.metadata_props[:]  # They hold the paths of this machine's source files.
    return bytes(proto.SerializeToString())
