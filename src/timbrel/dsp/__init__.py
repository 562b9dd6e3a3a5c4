"""Frames, mel bands, levels, the noise floor and onsets."""
