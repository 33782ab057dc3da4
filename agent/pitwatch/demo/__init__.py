"""The demo: an embedded broker and the simulated longwall, around the real agent."""
