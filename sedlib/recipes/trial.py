"""A trial of a project's own networks and losses on noise, which finds mistakes before a run."""

from sedlib.data.corpus.check import training_classes
from sedlib.data.synthesis.demo import SOUNDS
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec
from sedlib.recipes.parts import Stage
from sedlib.recipes.plan import Plan
from sedlib.training.task import task_of
from sedlib.training.train import try_out, with_network
from sedlib.util.own_code import CodeFile, OwnCodeError

EMBEDDING_WIDTH = 24  # the encoder's own is not known before it is fetched


def own_code_faults(plan: Plan) -> list[str]:
    faults = []
    for stage in plan.stages.values():
        try:
            try_stage(stage, plan)
        except OwnCodeError as error:
            faults.append(str(error))
    return faults


def try_stage(stage: Stage, plan: Plan) -> None:
    method, features = stage.method, plan.front_ends[stage.front_end]
    if not method.code:
        return
    code, network, loss = CodeFile(method.code), method.own_network, method.own_loss
    method, own_class = with_network(
        method, code.load(network.name, network.options) if network else method.architecture
    )
    own_loss = code.load(loss.name, loss.options) if loss else None
    classes = training_classes(plan.datasets) or tuple(sound.__name__ for sound in SOUNDS)
    statistics = Statistics(mean=(0,) * features.bands, std=(1,) * features.bands, quiet_peak=0)
    data_spec = DataSpec(
        classes=classes, audio=plan.audio[stage.audio], features=features, statistics=statistics
    )
    try_out(task_of(stage.name, "0", 0, method, data_spec, EMBEDDING_WIDTH, 0, own_class, own_loss))
