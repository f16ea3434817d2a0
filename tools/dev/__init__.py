"""The commands of ./dev. They need only the standard library of Python 3.9."""
