"""The regression methods, each a scikit-learn estimator that can be exported to ONNX."""
