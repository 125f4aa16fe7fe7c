import numpy as np
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render
from tiny_encoders import write_encoder

from sedlib.config.method import Method
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_features
from sedlib.data.windows import cut
from sedlib.inference.ensemble import Ensemble, read_windows
from sedlib.models.pretrained.encoders import fetch_encoder
from sedlib.models.weights import save_weights
from sedlib.training.clips import TrainingSet
from sedlib.training.pack import MemberJob, train_pack
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut

CLIPS = {"a": Clip((Event(0.2, 1, "high"),)), "b": Clip((Event(0.5, 1.5, "low"),))}
SIZES = {"conv2d": [4], "pool": [4], "conv1d": [8], "gru": 4, "classifier": 4}


def test_a_fed_network_scores_stored_embeddings_as_it_scores_live_ones(tmp_path):
    write_encoder(tmp_path, "whisper")
    network_spec, weights = fetch_encoder(str(tmp_path), 1, 0.08, DATA_SPEC.audio)
    save_weights(tmp_path / "encoder", "encoder", network_spec, weights)
    encoder = network_spec.build()
    encoder.load_state_dict(weights)
    recordings = {"a": render(CLIPS["a"], 2.03), "b": render(CLIPS["b"], 3)}
    audio = audio_store(tmp_path / "audio.h5", recordings)
    write_features(tmp_path / "embeddings.h5", map(encoder.extract, audio), audio.index)
    features, embeddings = feature_store(tmp_path / "features.h5", audio), Store(tmp_path / "embeddings.h5")
    method = Method(
        architecture="tag_conditioned",
        sizes=SIZES,
        objective="frame_wise",
        recipe=Recipe(steps=2, batch_size=4, validations=1),
        shares={},
        embedding_seconds=0.08,
    )
    job = MemberJob(
        task_of("stage", "crnn", 0, method, DATA_SPEC, 8), tmp_path / "member", tmp_path / "curves"
    )
    sets = [TrainingSet(audio, CLIPS, embeddings=embeddings)]
    train_pack([job], DATA_SPEC, sets, HeldOut(features, CLIPS, embeddings), torch.device("cpu"))

    def scores(ensemble, windows):
        return np.dstack(list(ensemble.score_windows(windows, ["frames"], np.eye(2, dtype=bool))))

    bare, whole = Ensemble.of([job.weights]), Ensemble.of([job.weights], encoder=tmp_path / "encoder")
    stored = list(read_windows(features, embeddings))
    live = (whole.inputs_of(window) for one in recordings.values() for window in cut([one], DATA_SPEC.audio))
    np.testing.assert_array_equal(scores(whole, live), scores(bare, stored))
    deaf = (one._replace(embeddings=0 * one.embeddings) for one in stored)
    assert np.abs(scores(bare, deaf) - scores(bare, stored)).max() > 1e-3
