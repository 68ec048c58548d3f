"""`python -m pirtool`."""

from pirtool.cli import main

main()
