"""Glyphs drawn from fonts, as thermal cameras show them."""
