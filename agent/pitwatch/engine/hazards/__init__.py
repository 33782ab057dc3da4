"""The live calculators of goaf stations, faces, barometers and airways."""
