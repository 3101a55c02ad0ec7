"""Write a wiki as an Open Knowledge Format bundle."""
