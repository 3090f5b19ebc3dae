"""Looks a data folder over before any study: `insuray inspect`. It imports neither torch nor Ray."""
