"""A CPU that takes the GPU's path. Its graphs really record and replay, and each part can be broken."""

from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace
from weakref import WeakSet

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from sedlib.models import layers
from sedlib.models.kernels import gpu_gru
from sedlib.util import speed_ups
from sedlib.util.speed_ups import SpeedUp


class Recorder(TorchDispatchMode):
    def __init__(self, calls):
        super().__init__()
        self.calls = calls

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        result = operator(*arguments, **options or {})
        self.calls.append((operator, arguments, options or {}, result))
        return result


class Graph:
    """As on a GPU, a replay runs no Python of the update, and reads the tensors that were recorded."""

    def __init__(self, gpu):
        self.gpu, self.calls = gpu, []
        gpu.graphs.add(self)

    def replay(self):
        self.gpu.reach("replay")
        new = {}
        with torch.no_grad():
            for operator, *given, result in self.calls:
                arguments, options = tree_map_only(torch.Tensor, lambda old: new.get(id(old), old), given)
                new.update(
                    zip(
                        map(id, tree_leaves(result)),
                        tree_leaves(operator(*arguments, **options)),
                        strict=True,
                    )
                )


class FakeGpu:
    """`faults` maps a place to a function of the value that passes there. `reached` counts the passes."""

    def __init__(self, monkeypatch):
        self.faults, self.reached, self.graphs = {}, Counter(), WeakSet()
        card = SimpleNamespace(multi_processor_count=100)
        for name, stand_in in {
            "sedlib.util.speed_ups.OFFERED": {"cpu": speed_ups.OFFERED["cuda"] - {SpeedUp.CUDNN_SEARCH}},
            "sedlib.util.speed_ups.dropped": set(),
            "sedlib.training.fast_path.PROVED_ON": {"cpu"},
            "sedlib.util.hardware.has_bfloat16": lambda device: True,
            "torch.cuda.CUDAGraph": lambda: Graph(self),
            "torch.cuda.graph": self.capture,
            "torch.cuda.graph_pool_handle": object,
            "torch.cuda.Stream": torch.cpu.Stream,
            "torch.cuda.current_stream": torch.cpu.current_stream,
            "torch.cuda.mem_get_info": lambda: self.reach("memory", (10**9, 10**9)),
            "torch.cuda.get_device_properties": lambda device: card,
            "sedlib.models.layers.compiled_norm": lambda: self.compiled_norm,
            "sedlib.models.kernels.gpu_gru.run": self.persistent_gru,
            "sedlib.models.kernels.gpu_gru.SIZES": (4,),
            "sedlib.models.kernels.gpu_gru.TRIALS": {"fresh weights": ((0, 0, 0), 3, 1)},
        }.items():
            monkeypatch.setattr(name, stand_in)
        gpu_gru.check.cache_clear()

    def reach(self, place, value=None):
        self.reached[place] += 1
        return self.faults.get(place, lambda value: value)(value)

    @contextmanager
    def capture(self, graph, pool, stream):
        with Recorder(graph.calls):
            yield
        self.reach("capture", graph)

    def compiled_norm(self, norm, x, frames):
        """A fault strikes when the running statistics have changed already."""
        return self.reach("norm", layers.NormReluPool.normalise(norm, x, frames))

    def persistent_gru(self, grus, x):
        with torch.autocast("cpu", enabled=False):
            return self.reach(
                "gru", torch.stack([gru(part.float())[0] for gru, part in zip(grus, x, strict=True)])
            )
