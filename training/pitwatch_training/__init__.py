"""Offline training: measured tables and logs in, model bundles out."""

import pitwatch  # noqa: F401  (turns telemetry off before a converter imports onnxruntime)
