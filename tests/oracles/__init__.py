"""What the tests check fairpool against. The benchmarks borrow it through a link in bench/."""
