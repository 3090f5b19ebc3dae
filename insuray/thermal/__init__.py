"""Reads the temperatures that cameras burn into thermal pictures. It needs neither torch nor Ray."""
