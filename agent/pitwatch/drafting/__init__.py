"""Write a site file: from a template, a list of sensors, or what a broker carries."""
