"""pitwatch: an edge agent for underground coal mines."""

import os

# onnxruntime's official builds report to Microsoft unless this is set before their first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
