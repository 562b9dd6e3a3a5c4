"""Pictures of points and of results."""
