"""What goes onto a board, and the ways to reach one."""
