"""What the benchmarks of the server share. They need Linux."""
