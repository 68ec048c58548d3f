"""Types, signatures and schemas, the registry, and the `pd` notation with its emitters."""
