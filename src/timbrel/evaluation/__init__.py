"""Folds, and the figures for clips and for streams."""
