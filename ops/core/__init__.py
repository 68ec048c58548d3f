"""What all of pirtool uses: errors, types and attributes."""
