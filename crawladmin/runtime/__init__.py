"""Keeping an installation running: the supervisor, the database, schedules and notifications."""
