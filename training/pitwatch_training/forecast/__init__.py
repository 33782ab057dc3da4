"""Train a forecast on a mine's own log. `trainer.py` is the way in."""
