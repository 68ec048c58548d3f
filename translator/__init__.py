"""The two program models, their file formats, and everything that rewrites them."""
