"""The integer reference: the arithmetic that every backend equals bit for bit."""
