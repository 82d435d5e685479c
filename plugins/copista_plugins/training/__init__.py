"""Code for fitting that several plugins share. It has no entry point."""
