"""What each legacy op computes, read from its own slots and attributes: one module a family."""
