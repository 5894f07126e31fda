"""What a release's data has on top of `operating.sample`: every kind of entry, and every column."""
