//! From sharp points to corners and curves.
