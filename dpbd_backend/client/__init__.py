"""Drives a running dpbd server from Python. The command line is a thin layer over this."""

from dpbd_backend.client.client import Client
from dpbd_backend.client.project import Project

__all__ = ["Client", "Project"]
