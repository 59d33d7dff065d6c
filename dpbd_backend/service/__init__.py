"""The server: its store, its sync with Label Studio, its jobs and its routes."""
