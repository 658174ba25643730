"""Compiled kernels: arrays in, arrays out. They release the GIL and import nothing of marlow."""
