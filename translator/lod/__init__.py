"""LoD in whole programs: making it explicit, and writing it as each target takes it."""
