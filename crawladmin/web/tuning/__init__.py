"""The screens of the tuning loop: explain, preview, history and review."""
