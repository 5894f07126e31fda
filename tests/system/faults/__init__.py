"""Drives real servers through seeded faults, and then checks what they stored."""
