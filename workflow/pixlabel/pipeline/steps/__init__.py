"""What the rules call. A step reads files, calls the library, and writes files.

Each is a function of its job's folder and of the arguments in its job file. It returns the files that it
wrote elsewhere, if any.
"""
