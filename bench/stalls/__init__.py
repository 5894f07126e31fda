"""Heavy work by one member, and another member who goes on writing and reading meanwhile."""
