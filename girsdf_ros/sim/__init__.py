"""Stand-ins for the hardware: a table, a wearer, an arm and the glasses' phone."""
