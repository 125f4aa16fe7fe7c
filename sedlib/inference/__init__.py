"""Trained networks at work: ensembles, the detector, pseudo labels and the ONNX file."""
