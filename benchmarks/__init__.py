"""Measurements, run by `make bench`. Each module's docstring gives its method."""
