"""What scripts/benchmark runs: one file a row, or a pair of rows."""
