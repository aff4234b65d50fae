"""What C++ means: which function a call is, what a type is, and what code may read, write or keep.

`code.Code` turns each expression of one instance of a function into `operations`, in which nothing is implicit. The
analysis and the planners read only those. Whatever is not understood becomes `Unknown` or `Presumed` with no code
written for it, so every answer here can be "unknown".
"""
