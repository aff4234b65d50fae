"""What a kernel is given: launches as users state them, their bytes, and the search for one that suits."""
