"""The release. Jobs run from the source, where no installed package could tell it."""

VERSION = "0.1.0"
