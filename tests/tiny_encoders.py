"""Folders of encoders with random weights, saved as their published counterparts are."""

import torch
import transformers as hf

COMMON = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}


def write_encoder(folder, family):
    """Returns the encoder within the saved model, and its extractor."""
    torch.manual_seed(0)
    if family == "ast":
        model = hf.ASTForAudioClassification(hf.ASTConfig(**COMMON, max_length=206, num_mel_bins=36))
        encoder, extractor = (
            model.base_model,
            hf.ASTFeatureExtractor(max_length=206, num_mel_bins=36, mean=-3),
        )
    elif family == "whisper":
        sizes = {"attention_heads": 2, "layers": 2, "ffn_dim": 8}
        sizes = {f"{part}_{key}": size for part in ("encoder", "decoder") for key, size in sizes.items()}
        model = hf.WhisperForConditionalGeneration(hf.WhisperConfig(d_model=8, init_std=0.2, **sizes))
        encoder, extractor = model.model.encoder, hf.WhisperFeatureExtractor()
    else:
        config = hf.Wav2Vec2Config(**COMMON, conv_dim=[4] * 7, num_conv_pos_embedding_groups=2)
        model, extractor = hf.Wav2Vec2ForCTC(config), hf.Wav2Vec2FeatureExtractor()
        encoder = model.base_model
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return encoder.eval().requires_grad_(False), extractor
