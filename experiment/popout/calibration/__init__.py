"""The mathematics of tracker validation and monitor measurement."""
