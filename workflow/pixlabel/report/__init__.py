"""The page, tables and figures about finished experiments."""
