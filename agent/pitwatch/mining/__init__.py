"""Mining formulas, as pure functions."""
