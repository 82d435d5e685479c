"""What every other layer uses: errors, settings, limits, array types and wording."""
