"""Running a kernel's machine code with no board, and counting what it costs."""
