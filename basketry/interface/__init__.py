"""The Python interface. `basketry` exports its public names.

Data sets, jobs and tables check their arguments with the API's models, and leave the work to one
of two back ends: `local` runs it in this process, and `remote` on a service.
"""
