"""The record of a participant: schedule, writer and readers."""
