"""The search of the `cpsat` engine. route.py lists its steps, and the other files hold them."""
