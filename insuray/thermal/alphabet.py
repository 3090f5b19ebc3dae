"""What the reader's model can see in the middle of a window on a line of text."""

DIGITS = "0123456789"
SYMBOLS = {
    **{digit: digit for digit in DIGITS},
    "minus": "-",
    "plus": "+",
    "point": ".",
    "about": "~",
    "bound": "<",
    "colon": ":",
    "slash": "/",
    "percent": "%",
    "degree": "°",
    "celsius": "C",
    "fahrenheit": "F",
    "letter": "a",
    # The middle of a word that says what a number is.
    "max": "X",
    "min": "N",
    "mean": "A",
    "spot": "S",
}
"""By class, the character that stands for it in a line that has been read."""
BLANKS = "between", "between_digits", "beside", "askew", "scene"
"""The classes of windows with no glyph in their middle."""
CLASSES = tuple(sorted([*SYMBOLS, *BLANKS]))
