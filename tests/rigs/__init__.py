"""What drives the bridge from outside: the benchmark, the fault runs, the demo and the like."""
