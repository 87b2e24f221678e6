"""Moving the weights of a layer that learns."""
