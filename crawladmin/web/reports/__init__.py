"""The screens for yield, suggestions and comparing two crawls."""
