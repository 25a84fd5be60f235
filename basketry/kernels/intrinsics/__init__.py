"""Machine operations that plain Numba does not compile to. All the LLVM code is here."""
