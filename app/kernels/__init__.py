"""How all kernels are compiled, and those that store and read results. Arrays in, arrays out."""
