"""Source text under change: drafts, layout, and macros that have to be written out."""
