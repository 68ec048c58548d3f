"""A result as text, JUnit XML or an HTML page."""
