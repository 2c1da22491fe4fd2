"""Running a compiled program: its memory, the native driver, threads and batches."""
