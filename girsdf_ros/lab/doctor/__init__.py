"""`girsdf doctor`'s checks. Each imports what it needs itself, since that may be what is broken."""
