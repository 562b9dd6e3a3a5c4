"""The detector: blocks -> candidates -> points -> scores -> decisions -> events."""
