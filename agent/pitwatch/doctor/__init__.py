"""Examine a gateway, and say what to fix. Nothing here publishes, or writes to the store."""
