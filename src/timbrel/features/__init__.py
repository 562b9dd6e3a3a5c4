"""A sound's point: one file a family, and the recipe that joins them."""
