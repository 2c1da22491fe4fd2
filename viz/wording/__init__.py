"""The text in a picture: names, numbers, formulas and sentences."""
