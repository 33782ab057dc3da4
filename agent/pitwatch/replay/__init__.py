"""The engine driven by written readings instead of a broker: logs, and a site's own test cases."""
