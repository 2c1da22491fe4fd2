"""Pickling, files, and users' own ops."""
