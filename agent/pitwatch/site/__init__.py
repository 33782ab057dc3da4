"""The site file and the regulation presets."""
