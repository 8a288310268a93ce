"""The fast path on a CPU, in float32 and int8. Numba compiles its kernels; a GPU never imports them."""
