"""The offsets that divide rows into sequences, as terms."""
