"""What policies and walks share: all that a method, written for one run, finds on `self`."""
