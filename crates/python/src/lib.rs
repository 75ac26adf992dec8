//! The sfdnet package for Python.
