"""What the rules call. A step reads files, calls the library, and writes files.

Each is a function of its `Job` and of the arguments in its job file.
"""
