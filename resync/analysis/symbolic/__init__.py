"""Values as terms over symbols, and which threads agree on them."""
