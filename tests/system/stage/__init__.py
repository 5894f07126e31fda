"""What the system tests stand on: real servers, the people in them, and a scripted model."""
