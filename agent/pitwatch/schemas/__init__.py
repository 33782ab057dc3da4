"""Descriptions of the site file and the messages, for other programs, made from the code."""
