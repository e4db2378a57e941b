"""Turn pilot recordings into a recommendation for the trigger and the levels."""
