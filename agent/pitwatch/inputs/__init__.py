"""Payloads and users' files, turned into readings and tables."""
