"""Measure the support analysis on simulated faces that have every fault of a real log.

python bench/supports.py --period 60 --days 14 --seeds 101 102 103
python bench/supports.py --speed
"""

import argparse
import time
from collections import Counter

from pitwatch.mining.face import Face
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_scoring import score_face
from pitwatch.simulation.legs import EVERY_TRAIT, Legs


def accuracy(seeds: list[int], supports: int, days: float, period_s: float) -> None:
    counts: Counter[str] = Counter()
    for seed in seeds:
        counts.update(score_face(seed, supports, days, period_s))
    print(f"Simulated: {len(seeds)} × {supports} supports × {days:g} days, every {period_s:g} s")
    for what in ("cycles", "weightings", "leaks", "stuck"):
        true, found, false = counts[what], counts[f"{what} found"], counts[f"{what} false"]
        print(
            f"{what:11}{true:8} true {found:8} found ({found / max(true, 1):6.1%})"
            f"{false:6} false ({false / max(found + false, 1):5.1%} of those reported)"
            f"  F1 {2 * found / max(true + found + false, 1):.3f}"
        )


def speed(seed: int, supports: int, period_s: float) -> None:
    legs = Legs(seed, supports, EVERY_TRAIT, Pace())
    rows = [(round(n * period_s * 1000), legs.read(n * period_s).tolist()) for n in range(14400)]
    face = Face.of({str(n): legs.ids[2 * n : 2 * n + 2] for n in range(supports)})
    feeds = [leg.feed for leg in face.legs()]
    started = time.process_time()
    for ts, pressures in rows:
        for feed, mpa in zip(feeds, pressures, strict=True):
            feed(ts, mpa)
        face.review(ts)
    each = (time.process_time() - started) / (len(rows) * len(feeds))
    print(f"Every {period_s:g} s: {each * 1e6:.2f} µs a reading, with the face's reviews")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--supports", type=int, default=120)
    parser.add_argument("--days", type=float, default=14)
    parser.add_argument("--period", type=float, default=60, help="seconds between samples")
    parser.add_argument("--speed", action="store_true", help="measure CPU time, not accuracy")
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.seeds[0], arguments.supports, arguments.period)
    else:
        accuracy(arguments.seeds, arguments.supports, arguments.days, arguments.period)


if __name__ == "__main__":
    main()
