"""Running and scoring trackers by the benchmarks' conventions."""
