"""A stratified random sample of cases, judged blind, and the error rates that follow from it."""
