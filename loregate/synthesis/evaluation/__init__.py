"""Score search and answers on a set of questions."""
