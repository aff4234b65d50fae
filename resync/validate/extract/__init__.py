"""Cuts a kernel or a helper out of its file, in two versions, and says where they differ."""
