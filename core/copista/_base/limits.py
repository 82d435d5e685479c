"""The sizes past which input is refused. docs/formats.md states them."""

MOST_COLUMNS = 5_000
MOST_LEVELS = 20_000
MOST_CLASSES = 1_000
MOST_UNPACKED_BYTES = 4 * 2**30
MOST_MANIFEST_BYTES = 256 * 2**20
