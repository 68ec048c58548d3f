"""Translation between the legacy IR and PIR, driven by yaml/."""
