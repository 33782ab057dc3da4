"""Model bundles: the manifest and the ONNX session."""
