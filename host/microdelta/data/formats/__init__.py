"""Files that state their own layout: a module for each format."""
