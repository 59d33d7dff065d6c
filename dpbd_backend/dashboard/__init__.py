"""The pages on which a project's owner steers it."""

from dpbd_backend.dashboard.site import dashboard

__all__ = ["dashboard"]
