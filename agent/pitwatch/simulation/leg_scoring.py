"""Run the support analysis on a simulated face, and hold what it finds against the truth."""

from bisect import bisect_left
from collections import Counter, defaultdict

from pitwatch.mining.face import Face
from pitwatch.mining.leg_cycles import Cycle, LegRules
from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_log import LegLog
from pitwatch.simulation.legs import EVERY_TRAIT, YIELD_MPA, Legs

MATCH_S = 180.0  # a found release counts if it is this near a true one
_CONFIRMING_S = 900.0  # releases this near the end of the log are left out
Span = tuple[float, float]


def score_face(seed: int, supports: int, days: float, period_s: float) -> Counter[str]:
    """Counts of what was true, found and false, on a face with every trait. They can be summed.

    Releases and weightings that fall wholly where the log is blind are left out on both sides.
    """
    legs = Legs(seed, supports, EVERY_TRAIT, Pace(), keep_cycles=True)
    end_s = days * DAY
    log = LegLog(legs, seed, end_s, period_s, repeated_stamps=period_s >= 60, gaps=True)
    pairs = zip(legs.ids[::2], legs.ids[1::2], strict=True)
    face = Face.of({pair[0].split(".")[0]: pair for pair in pairs}, LegRules(yield_mpa=YIELD_MPA))

    feeds = [leg.feed for leg in face.legs()]
    cycles: defaultdict[str, list[Cycle]] = defaultdict(list)
    weighting_starts: set[int] = set()
    stuck: set[str] = set()
    for stamp_s, pressures in log:
        ts = round(stamp_s * 1000)
        for feed, mpa in zip(feeds, pressures.tolist(), strict=True):
            if cycle := feed(ts, mpa):
                cycles[cycle.leg].append(cycle)
        if face.review(ts):
            stuck.update(face.stuck_gauges())
            if face.weighting:
                weighting_starts.add(face.weighting.start_ms)

    blind = [*log.gaps, (end_s - _CONFIRMING_S, end_s + DAY)]
    counts = _score_cycles(legs, cycles, blind)
    counts.update(score_weightings(legs, [ms / 1000 for ms in weighting_starts], blind, end_s))
    counts.update(_compare("leaks", {legs.ids[n] for n in legs.leaking}, set(face.leaking_legs())))
    spells = legs.gauges.stuck.spells
    seen = {legs.ids[s.leg] for s in spells if not _hidden((s.start_s, s.end_s), blind, HOUR)}
    unseen = {legs.ids[spell.leg] for spell in spells} - seen
    counts.update(_compare("stuck", seen, stuck - unseen))
    return counts


def _compare(what: str, true: set[str], found: set[str]) -> dict[str, int]:
    return {what: len(true), f"{what} found": len(true & found), f"{what} false": len(found - true)}


def _hidden(span: Span, blind: list[Span], margin_s: float) -> bool:
    return any(start - margin_s <= span[0] and span[1] <= end + margin_s for start, end in blind)


def _score_cycles(legs: Legs, found: dict[str, list[Cycle]], blind: list[Span]) -> Counter[str]:
    releases: defaultdict[int, list[float]] = defaultdict(list)
    for cycle in legs.cycles:
        if cycle.released_s > MATCH_S:
            releases[cycle.leg].append(cycle.released_s)
    counts: Counter[str] = Counter()
    for leg, id_ in enumerate(legs.ids):
        unseen = blind + [(s.start_s, s.end_s) for s in legs.gauges.stuck.spells if s.leg == leg]
        missed = [at for at in releases[leg] if not _hidden((at, at), unseen, MATCH_S)]
        counts["cycles"] += len(missed)
        for end_s in (cycle.end_ms / 1000 for cycle in found[id_]):
            nearest = bisect_left(missed, end_s - MATCH_S)
            if nearest < len(missed) and missed[nearest] <= end_s + MATCH_S:
                del missed[nearest]
                counts["cycles found"] += 1
            elif end_s > MATCH_S and not _hidden((end_s, end_s), unseen, MATCH_S):
                counts["cycles false"] += 1
    return counts


def score_weightings(
    legs: Legs, starts_s: list[float], blind: list[Span], end_s: float
) -> Counter[str]:
    """A weighting is found by an alarm that starts while it lasts. Any further alarm is false."""
    spans = [(true.start_s, true.end_s) for true in legs.roof.weightings]
    unseen = [s for s in spans if _hidden((s[0], min(s[1], end_s)), blind, legs.roof.travel_s)]
    missed = [span for span in spans if span not in unseen and span[0] < end_s]
    counts = Counter(weightings=len(missed))
    for start_s in sorted(starts_s):
        if match := next((span for span in missed if span[0] <= start_s <= span[1]), None):
            missed.remove(match)
            counts["weightings found"] += 1
        elif not any(span[0] <= start_s <= span[1] for span in unseen):
            counts["weightings false"] += 1
    return counts
