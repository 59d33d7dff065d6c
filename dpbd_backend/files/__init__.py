"""Reading documents from users' files, and writing tables to them."""

from dpbd_backend.files.classes import class_names, parse_classes
from dpbd_backend.files.documents import MAX_DOCUMENT_CHARACTERS, Documents, read_documents
from dpbd_backend.files.writing import check_output, write_table

__all__ = [
    "MAX_DOCUMENT_CHARACTERS",
    "Documents",
    "check_output",
    "class_names",
    "parse_classes",
    "read_documents",
    "write_table",
]
