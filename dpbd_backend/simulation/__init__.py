"""A simulated annotator, and the learning curves that it gives dpbd and its peers."""
