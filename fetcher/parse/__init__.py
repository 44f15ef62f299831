"""Turning a body into a page, in a child process whose death fails only the page in hand."""
