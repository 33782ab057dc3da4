"""Shift and daily reports, and the audit of the event record."""
