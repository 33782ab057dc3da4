"""The control room's web page. It runs in a process of its own, so it cannot delay an alarm."""
