"""Retrain a model of its inputs' present values."""

import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from pitwatch.delivery.parcel import ROWS_FILE
from pitwatch.models.bundle import Bundle, Floats
from pitwatch.models.manifest import MODEL_FILE, REPORT_FILE, Provenance
from pitwatch.timeline import milliseconds
from pitwatch_training import scores
from pitwatch_training.dataset import FEWEST_ROWS, Dataset
from pitwatch_training.export import write_bundle
from pitwatch_training.retrain.candidates import Brief, Candidate, local, made_for, start_of_test
from pitwatch_training.retrain.families import Family, Member
from pitwatch_training.retrain.judging import Contest, NotYet, Verdict, alarm_level
from pitwatch_training.retrain.labelling import labelled_rows
from pitwatch_training.retrain.past import Past
from pitwatch_training.retrain.rows import NO_TIME, Rows, as_csv, from_csv, joined, thinned
from pitwatch_training.retrain.tables import open_tables, shared_inputs, table_rows
from pitwatch_training.training import train

_HIGH_QUANTILE = 0.9
_ONE_SET_ASIDE_IN = 5
_STRETCHES = 10
_CARRIED_ROWS = 5000
_PROBES = 2000
_CLEAR_MISS = 0.2  # of the way from the alarm's level back to the usual value


def retrain_estimator(past: Past, family: Family, brief: Brief, folder: Path) -> Candidate:
    site, tables = past.site, open_tables(family)
    family = replace(family, inputs=shared_inputs(family.inputs, tables))
    found = [labelled_rows(past, family, m) for m in family.members if m.slot.label]
    history = joined([rows for rows, _ in found])
    cut = start_of_test(site, family, history.ts, brief)
    carried, is_simulated = _carried_rows(family, history)
    own: list[Rows] = []
    for table in tables:
        rows, has_simulated = table_rows(table, family, sum(map(len, tables[: len(own)])))
        own.append(rows)
        is_simulated |= has_simulated
    every = joined([history, *carried, *own])

    level = alarm_level(site, family.members)
    high = min(float(np.quantile(every.label, _HIGH_QUANTILE)), np.inf if level is None else level)
    ahead_ms = max(milliseconds(m.slot.label.ahead_s) for m in family.members if m.slot.label)
    is_latest, is_high = every.ts > cut, every.label >= high
    is_aside = is_high & ~is_latest & _drawn_by_lot(every)
    earlier = every.where(
        (every.ts <= cut - ahead_ms) & ~is_aside | (every.ts == NO_TIME) & ~is_aside
    )
    from_tables = earlier.where(earlier.ts == NO_TIME)
    learnt = joined([from_tables, thinned(earlier.where(earlier.ts != NO_TIME), brief.most_rows)])
    latest, high_rows = every.where(is_latest), every.where(is_aside | is_latest & is_high)

    dataset = _dataset(family, learnt, "simulated" if is_simulated else brief.provenance)
    with TemporaryDirectory() as scratch:
        sentences = train(dataset, brief.plan, draft := Path(scratch), brief.on_progress)
        new = Bundle.load(draft)
        tested = {"latest_rmse": scores.rmse(new.predict(latest.inputs).value, latest.label)}
        facts = made_for(site, family) | {"until_ms": cut}
        manifest = new.manifest.model_copy(
            update={
                "metrics": new.manifest.metrics | tested,
                "training": new.manifest.training | facts,
            }
        )
        report = (draft / REPORT_FILE).read_text(encoding="utf-8")
        write_bundle(folder, manifest, (draft / MODEL_FILE).read_bytes(), report)
    kept = thinned(every.where(every.ts != NO_TIME), _CARRIED_ROWS)
    (folder / ROWS_FILE).write_bytes(as_csv(kept, (*family.inputs, family.target)))

    verdicts = []
    for present, members in family.by_present().items():

        def contest(rows: Rows, present: Bundle | None = present) -> Contest:
            usual = np.full(rows.size, earlier.label.mean())
            theirs = present.predict(rows.inputs).value if present else usual
            return Contest(new.predict(rows.inputs).value, theirs, rows.label)

        rival = "the present model" if present else "the plain mean"
        verdict = Verdict([member.slot.id for member in members], rival, family.target.unit)
        verdict.weigh_latest(contest(latest), local(site, int(latest.ts[0])))
        claimed = (present.manifest.metrics.get("rmse") if present else None) or 0
        verdict.weigh_high(contest(high_rows), high, claimed)
        if level is not None:
            alarming = contest(high_rows.where(high_rows.label >= level))
            far_below = level - _CLEAR_MISS * abs(level - np.median(every.label))
            misses = [int((side < far_below).sum()) for side in (alarming.new, alarming.present)]
            verdict.weigh_misses(
                misses[0], misses[1], len(alarming.new), "rows at an alarm's level"
            )
        reach = _reach(present, members[0]) if present else -np.inf
        verdict.weigh_reach(float(learnt.label.max()), reach, level)
        verdicts.append(verdict)
    account = (
        f"Rows: {history.size:,} from history ({sum(left for _, left in found):,} more were "
        f"unsound or had no label), {sum(rows.size for rows in carried):,} kept with the present "
        f"model, {sum(rows.size for rows in own):,} from tables. It learnt from {learnt.size:,}."
    )
    return Candidate(
        folder, [account, *(s for s in sentences if "of the table" not in s)], verdicts
    )


def _carried_rows(family: Family, history: Rows) -> tuple[list[Rows], bool]:
    """History is purged, but a heating of two years ago must still be learnt from."""
    for member in family.members:
        # `pitwatch train` may have written over a retrained bundle, and left its rows lying there.
        if not (member.present and member.model and "until_ms" in member.present.manifest.training):
            continue
        if (path := member.model.folder / ROWS_FILE).is_file():
            rows = from_csv(path, len(family.inputs))
            rows = rows.where(rows.ts < history.ts[0])
            return [rows], rows.size > 0 and member.present.manifest.provenance == "simulated"
    return [], False


def _drawn_by_lot(rows: Rows) -> NDArray[np.bool_]:
    """By content, so that every retraining sets the same rows aside."""
    whole = np.column_stack([rows.inputs, rows.label]).astype(np.float32)
    return np.array([zlib.crc32(row.tobytes()) % _ONE_SET_ASIDE_IN == 0 for row in whole])


def _dataset(family: Family, rows: Rows, provenance: Provenance) -> Dataset:
    inputs = rows.inputs.astype(np.float32).astype(np.float64)
    if rows.size < FEWEST_ROWS:
        raise NotYet(f"{rows.size} rows are left to learn from, and it takes {FEWEST_ROWS}")
    if not np.ptp(rows.label.astype(np.float32)) or not np.ptp(inputs, axis=0).any():
        raise NotYet("its label or all its inputs have been constant, so there is nothing to learn")
    is_timed = rows.ts != NO_TIME
    groups = rows.group + _STRETCHES
    groups[is_timed] = np.arange(is_timed.sum()) * _STRETCHES // max(is_timed.sum(), 1)
    return Dataset(
        origin=f"the history of {family.title}",
        task=family.task,
        inputs=family.inputs,
        target=family.target,
        sources=(),
        lines=np.arange(rows.size),
        rows=inputs,
        parts=rows.label[:, None],
        groups=np.unique(groups, return_inverse=True)[1],
        held_out_by="stretch of time",
        provenance=provenance,
    )


def _reach(present: Bundle, member: Member) -> float:
    """How high it can estimate at this place, whose constants are as they are."""
    random = np.random.default_rng(0)
    columns: list[Floats] = [
        random.uniform(column.low, column.high, _PROBES)
        if isinstance(given := member.given[column.name], str)
        else np.full(_PROBES, given)
        for column in present.manifest.inputs
    ]
    return float(np.nanquantile(present.predict(np.column_stack(columns)).value, 0.99))
