"""qafast inside other programs. Each module imports its own library, and no other does."""
