"""What the tables in yaml/ declare of each op, and the registry of its rules."""
