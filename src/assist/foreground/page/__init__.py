"""The monitor page: one HTML file that needs nothing else."""

from assist.foreground.page.document import Page
from assist.foreground.page.file import write_page

__all__ = ["Page", "write_page"]
