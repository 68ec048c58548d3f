"""What each legacy op means. One module for each file in yaml/families, and none knows the translator."""
