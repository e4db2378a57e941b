# filled by the generator's settings
