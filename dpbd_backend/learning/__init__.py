"""Label models, the end model and metrics."""
