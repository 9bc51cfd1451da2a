"""A first `study.toml`, from a file's headers and values."""
