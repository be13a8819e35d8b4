"""Spreadsheets: Excel's three formats, and OpenDocument."""
