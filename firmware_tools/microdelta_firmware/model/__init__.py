"""What an integer model is: a front end, layers, a head and a rule."""
