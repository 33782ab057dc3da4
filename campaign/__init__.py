"""The fault campaign: the real agent, under load, held against an oracle. See docs/faults.md."""

import sys
from pathlib import Path

# It starts brokers and agents as the tests do.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
