"""Pictures and tables for people to read. No torch."""
