"""Finding more sounds like some examples."""
