"""From samples to points. Nothing here reads audio or knows of labels."""
