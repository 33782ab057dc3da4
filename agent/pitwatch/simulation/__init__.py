"""A simulated longwall, for the demo, the tests and the shipped models."""
