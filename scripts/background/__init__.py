"""The makers of each kind of background sound. `make_background.py` joins them."""
