"""Readings for months and summaries for years, compacted from the journal outside the agent."""
