"""Measurements on the outputs of steps."""
