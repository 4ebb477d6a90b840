"""Reading users' tables, YAML and JSON, and writing our own files."""
