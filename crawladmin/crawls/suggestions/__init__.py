"""Sites that visitors suggest."""
