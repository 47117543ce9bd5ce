"""The parts of the file reader: bytes to text, text to cells, cells to tallies."""
