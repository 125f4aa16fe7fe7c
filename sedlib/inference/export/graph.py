"""An ensemble as one ONNX graph, from a window's samples to its raw scores."""

import operator

import onnx_ir as ir
import onnx_ir.passes.common as passes
import torch
from onnxscript import INT64
from onnxscript import opset18 as op
from onnxscript.optimizer import fold_constants
from torch import Tensor, nn

from sedlib.data.windows import to_full_scale, window_length
from sedlib.inference.ensemble import Ensemble, average
from sedlib.util.errors import InputError

SCORE_TYPES = "frames", "tags"


class WindowScorer(nn.Module):
    """`Ensemble.score_audio` for windows of one length, on tensors alone and in float32."""

    def __init__(self, ensemble: Ensemble) -> None:
        super().__init__()
        self.ensemble = ensemble

    def forward(self, audio: Tensor) -> tuple[Tensor, Tensor]:
        """From (batch, samples) to (batch, frames, classes) and (batch, classes)."""
        front_end = self.ensemble.front_end
        samples, peak = to_full_scale(audio, torch)
        log_mel = front_end.levelled(samples, peak[:, 0])
        frames = torch.full(log_mel.shape[:1], log_mel.shape[1])
        scores = average(
            self.ensemble.members, front_end.normalise(log_mel, frames), frames, None, SCORE_TYPES
        )
        sounding = ~front_end.blank(log_mel, peak[:, 0])[:, None]
        return scores["frames"] * sounding[:, None], scores["tags"][:, 0] * sounding


def to_graph(ensemble: Ensemble) -> ir.Model:
    if ensemble.metadata.taggers or ensemble.metadata.encoder:
        raise InputError("a detector with taggers or a pretrained encoder cannot be exported to ONNX")
    program = torch.onnx.export(
        WindowScorer(ensemble).eval(),
        (torch.zeros(2, window_length(ensemble.metadata.data_spec.audio)),),
        input_names=["audio"],
        output_names=SCORE_TYPES,
        dynamic_shapes=({0: "batch", 1: "samples"},),
        opset_version=op.version,
        custom_translation_table={operator.floordiv: floor_divide},
        optimize=False,  # it takes the 1e-12 in the front end's logarithm for zero, and drops it
        verbose=False,
    )
    assert program is not None
    program.model.graph.outputs[0].shape = ir.Shape(["batch", "frames", len(ensemble.classes)])
    return tidy(program.model)


def tidy(model: ir.Model) -> ir.Model:
    """Shrink the graph in ways that change no number."""
    passes.InlinePass()(model)
    fold_constants(model)
    ir.passes.Sequential(
        passes.RemoveUnusedNodesPass(),
        passes.RemoveUnusedOpsetsPass(),
        passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0),
        passes.DeduplicateInitializersPass(),
        passes.CommonSubexpressionEliminationPass(),
        passes.NameFixPass(),
        passes.ClearMetadataAndDocStringPass(),  # stack traces, with local paths
    )(model)
    for value in ir.convenience.create_value_mapping(model.graph).values():
        value.metadata_props.clear()
        if not (value.is_graph_input() or value.is_graph_output() or value.is_initializer()):
            value.shape = value.type = None  # long formulas, which runtimes infer anew
    return model


def floor_divide(size: INT64, divisor: INT64) -> INT64:
    """The exporter's own rounds towards zero, which makes `-(-a // b)` too small."""
    return op.Div(op.Sub(size, op.Mod(size, divisor)), divisor)
