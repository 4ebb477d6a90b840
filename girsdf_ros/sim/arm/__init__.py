"""An arm and a table in MuJoCo, behind the topics that a real arm has."""
