"""How tasks are run: a supervisor loads the kernels, and forks processes that run RQ workers."""
