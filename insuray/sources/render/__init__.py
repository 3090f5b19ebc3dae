"""Draws labelled images of insulator strings, and of the hardware that looks like them."""
