"""Code for the ops whose meaning differs between the IRs: one module for each family that has any."""
