"""Sequences, annotations, bags and generated scenes."""
