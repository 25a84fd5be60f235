"""What compiled code shares: the compiler's settings, intrinsics, threads and lists of sets."""
