"""From a table or arrays to the rows that a network takes."""
