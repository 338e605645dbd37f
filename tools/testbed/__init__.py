"""Real servers and the real command on loopback, for the tests and the benchmarks. It is in no wheel."""
