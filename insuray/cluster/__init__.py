"""Runs steps on Ray. No other package imports it."""
