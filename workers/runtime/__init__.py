"""How tasks get run: RQ workers in warm forks, under a supervisor."""
