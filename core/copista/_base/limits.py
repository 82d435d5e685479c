"""The sizes past which input is refused. docs/formats.md states them."""

MOST_COLUMNS = 5_000
MOST_LEVELS = 20_000
MOST_CLASSES = 1_000
MOST_BYTES_WHERE_UNKNOWN = 2**38  # of a run's answers, on a system that does not say how much memory it has
MOST_UNPACKED_BYTES = 4 * 2**30
MOST_MANIFEST_BYTES = 256 * 2**20
