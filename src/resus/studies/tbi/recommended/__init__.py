"""The recommended method: curves of harm, and the bands that follow from them."""
