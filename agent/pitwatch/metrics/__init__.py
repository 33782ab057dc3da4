"""Prometheus metrics, made from what agents publish, in a process of their own."""
