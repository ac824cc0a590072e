"""The progressive multi-domain trainer."""
