"""The recommended method: the full policy and the short protocol."""
