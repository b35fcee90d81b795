"""Fits and data sets to pages: tables, findings and the answer in words."""
