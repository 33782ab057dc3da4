"""Limits, and the ISA-18.2 life cycle of an alarm."""
