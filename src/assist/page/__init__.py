"""The monitor page: one HTML file that needs nothing else."""

from assist.page.document import Page
from assist.page.file import write_page

__all__ = ["Page", "write_page"]
