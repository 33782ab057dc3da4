"""Offline training: measured tables and logs in, model bundles out."""
