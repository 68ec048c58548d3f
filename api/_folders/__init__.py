"""One job for every model under a folder: `--all`."""
