"""The payloads of other makers' gateways, decoded into samples."""
