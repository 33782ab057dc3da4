"""Get model bundles onto a gateway: as files, or signed and over MQTT."""
