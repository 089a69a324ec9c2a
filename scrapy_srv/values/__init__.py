"""The forms that a value takes: how each is found in a text, read and compared."""
