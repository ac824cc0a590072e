"""The networks (generality, modality and instance adapters) and their files."""
