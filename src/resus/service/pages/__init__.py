"""The offline page and the printable card, each one HTML file made from a saved model alone."""

from resus.service.pages.card import card_html
from resus.service.pages.page import page_html

__all__ = ["card_html", "page_html"]
