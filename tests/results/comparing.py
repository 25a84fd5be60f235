def ask_to_compare(service, job, **fields):
    fields = {name: value for name, value in fields.items() if value is not None}
    return service.client.post(f"/v1/jobs/{job['id']}/comparisons?wait=60", json=fields)


def compared(service, job, status="succeeded", **fields):
    comparison = ask_to_compare(service, job, **fields).json()
    assert comparison["status"] == status, comparison
    return comparison
