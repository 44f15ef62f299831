"""Plain Python, no Django: a URL and the rules go in, a visit comes out."""
