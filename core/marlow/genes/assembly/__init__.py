"""What gene finding must know of an assembly as a whole."""
