"""The tracking loop and its parts."""
