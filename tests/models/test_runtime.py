"""onnxruntime's defaults suit neither a small gateway nor a mine's network."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from pitwatch.models.bundle import open_session

MODELS = sorted(Path(__file__).parents[2].glob("exported_models/*/model.onnx"))


def test_a_session_has_one_thread_that_does_not_spin():
    options = open_session(MODELS[0].read_bytes()).get_session_options()
    assert options.intra_op_num_threads == 1
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"


@pytest.mark.parametrize("package", ["pitwatch", "pitwatch_training"])
def test_telemetry_is_off_before_onnxruntime_is_imported(package):
    code = f"import {package}, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], *sys.modules)"
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    setting, *modules = subprocess.check_output([sys.executable, "-c", code], env=env).split()
    assert setting == b"1"
    assert b"onnxruntime" not in modules


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.parent.name)
def test_a_shipped_model_is_one_file_that_an_older_runtime_reads(path):
    model = onnx.load(path, load_external_data=False)
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    assert model.ir_version <= 8
    assert opsets[""] <= 17
    assert opsets.get("ai.onnx.ml", 3) <= 3
    assert not any(tensor.external_data for tensor in model.graph.initializer)
