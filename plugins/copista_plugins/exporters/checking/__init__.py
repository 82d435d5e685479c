"""Run a written file in its real runtime, and compare what it gives with what the copy gives."""
