"""Load a bundle, prove that it still does what it did when exported, and run it."""

import hashlib
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from pitwatch.models.manifest import (
    INPUT_TENSOR,
    LARGEST_MODEL_BYTES,
    MODEL_FILE,
    OUTPUT_TENSOR,
    BundleError,
    Manifest,
    read_bundle_file,
    read_manifest,
)

Floats = NDArray[np.float64]
LARGEST_INPUT = float(np.finfo(np.float32).max)
_ROWS_A_RUN = 1024  # a kernel model holds rows × training rows numbers while it runs
_LONG_ENOUGH_TO_TIME_S = 0.005
_REMEDY = "Copy the bundle again, or train it again."


class Prediction(NamedTuple):
    """One entry a row. A row that cannot be scored is NaN throughout, and not in range."""

    value: Floats
    low: Floats
    high: Floats
    in_range: NDArray[np.bool_]
    parts: dict[str, Floats]


class Bundle:
    def __init__(self, manifest: Manifest, model: bytes, origin: Path) -> None:
        """Raises BundleError, naming `origin`, unless the model does what the manifest says."""
        self.manifest = manifest
        self._origin = origin
        self._most_rows = math.inf
        self._outputs = [OUTPUT_TENSOR, *manifest.parts]
        # In float32, as the model sees them, so that a value on the edge of its range is in it.
        self._lowest = np.array([column.low for column in manifest.inputs], np.float32)
        self._highest = np.array([column.high for column in manifest.inputs], np.float32)
        interval = manifest.interval
        self._interval_at = np.array(interval.at if interval else [0.0])
        self._half_width = np.array(interval.half_width if interval else [np.nan])
        if hashlib.sha256(model).hexdigest() != manifest.sha256:
            raise self._fault("its hash is not the one in the manifest")
        try:
            self._session = open_session(model)
        except Exception as error:  # onnxruntime's errors share no narrower base class
            raise self._fault(f"onnxruntime cannot load it ({error})") from None
        self._check_tensors()
        self._check_replay()

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)
        model = read_bundle_file(folder, MODEL_FILE, LARGEST_MODEL_BYTES)
        return cls(manifest, model, folder / MODEL_FILE)

    def ration(self, seconds: float) -> None:
        """From now on, refuse a batch that would take this processor longer than that."""
        for rows in (1, 8, 64, 512):
            began = time.thread_time()
            self.predict([self.manifest.replay.pairs[0].inputs] * rows)
            if (taken := time.thread_time() - began) >= _LONG_ENOUGH_TO_TIME_S:
                break
        self._most_rows = seconds * rows / taken if taken else math.inf

    def predict(self, rows: Sequence[Sequence[float]] | NDArray[np.floating]) -> Prediction:
        """Each row holds the manifest's inputs, in its order and units."""
        if len(rows) > self._most_rows:
            raise BundleError(
                f"it is too slow here: a batch of {len(rows)} would hold up measured alarms. "
                "Raise its every_s, or train a smaller model"
            )
        given = np.asarray(rows, np.float64).reshape(len(rows), len(self._lowest))
        # Trees answer even for NaN, so such rows are run on a stand-in and blanked afterwards.
        usable = np.all(np.abs(given) <= LARGEST_INPUT, axis=1)
        if not usable.all():
            given = np.where(usable[:, None], given, self._lowest)
        features = given.astype(np.float32)
        outputs = self._run(features)
        usable &= np.isfinite(outputs).all(axis=0)
        outputs[:, ~usable] = np.nan
        value = outputs[0]
        half_width = np.interp(value, self._interval_at, self._half_width)
        in_range = usable & ((features >= self._lowest) & (features <= self._highest)).all(axis=1)
        parts = {name: outputs[index] for index, name in enumerate(self.manifest.parts, 1)}
        return Prediction(value, value - half_width, value + half_width, in_range, parts)

    def _run(self, features: NDArray[np.float32]) -> Floats:
        outputs = np.empty((len(self._outputs), len(features)))
        try:
            for start in range(0, len(features), _ROWS_A_RUN):
                block = slice(start, start + _ROWS_A_RUN)
                columns = self._session.run(self._outputs, {INPUT_TENSOR: features[block]})
                for index, column in enumerate(columns):
                    outputs[index, block] = column.reshape(len(features[block]))
        except Exception as error:
            raise self._fault(f"onnxruntime cannot run it ({error})") from None
        return outputs

    def _check_tensors(self) -> None:
        width = len(self.manifest.inputs)
        inputs = [(each.name, each.type, each.shape[1:]) for each in self._session.get_inputs()]
        if inputs != [(INPUT_TENSOR, "tensor(float)", [width])]:
            raise self._fault(f'it does not take "{INPUT_TENSOR}" of {width} float32 columns')
        outputs = {each.name: each.shape[1:] for each in self._session.get_outputs()}
        for name in self._outputs:
            if outputs.get(name) != [1]:
                raise self._fault(f'it has no output "{name}" of one column')

    def _check_replay(self) -> None:
        replay = self.manifest.replay
        expected = np.array([pair.outputs for pair in replay.pairs]).T
        found = self.predict([pair.inputs for pair in replay.pairs])
        difference = np.abs(np.array([found.value, *found.parts.values()]) - expected)
        if not (difference <= replay.tolerance).all():
            raise self._fault("it does not give the answers stored in the manifest")

    def _fault(self, problem: str) -> BundleError:
        return BundleError(f"{self._origin}: {problem}. {_REMEDY}")


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread that sleeps when idle: the default pool spins, and takes a third of a core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # batches are small, and an arena never shrinks
    options.log_severity_level = 4  # failures reach the caller as exceptions
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
