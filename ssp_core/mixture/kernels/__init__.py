"""A file for each kernel; normal.pyx holds what the normal ones share."""
