"""Scripts for maintainers. Most need a Python that has Paddle."""
