"""Every speed goal, measured beside its peer: `python -m benchmarks.speed --help`."""
