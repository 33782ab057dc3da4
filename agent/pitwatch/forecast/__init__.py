"""Forecasts of a signal's highest value: the code that training and the gateway share."""
