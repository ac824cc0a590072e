"""The manet command."""
