"""Builds kernel libraries for C and C++."""
