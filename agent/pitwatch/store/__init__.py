"""The journal, alarm state and outbox, in SQLite."""
