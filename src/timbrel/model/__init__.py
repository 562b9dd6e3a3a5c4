"""A trained model: naming whole sounds, listening to streams, and its file."""
