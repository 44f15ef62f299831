"""What several machines on one database need: locks, a home for the index, and news of each other."""
