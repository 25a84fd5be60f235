"""The parts of the OpenAPI document that FastAPI cannot work out."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from app.api import problems
from app.records import Problem

Schema = dict[str, Any]

# Without their empty examples, Swagger UI's Reset would fill these with the text "string".
_FILES = {
    "file": {
        "type": "string",
        "format": "binary",
        "examples": [""],
        "description": "The transactions, in any format that Basketry reads. Repeat it, or send a "
        "zip, for several files.",
    },
    "catalog": {
        "type": "string",
        "format": "binary",
        "examples": [""],
        "description": "A table with a row for each item. Its columns can be named wherever the "
        "file's can.",
    },
    "lookup": {
        "type": "string",
        "format": "binary",
        "examples": [""],
        "description": "A table with a row for each customer, store or the like, joined on the "
        "column that it shares with the lines. Repeat it for several tables.",
    },
}
_PROBLEMS = {
    400: "The body cannot be parsed.",
    401: "API keys are set, and none of them was sent.",
    403: "The key's role does not allow it; or no keys are set, and it is not from this machine.",
    404: "You have no job, data set or key with this id or name.",
    408: "The body stopped arriving.",
    409: "The job or data set is not in a state that allows this.",
    413: "The file or body is too large.",
    415: "The body is not a form or JSON.",
    422: "A parameter is unknown or not valid.",
    429: "Too much is waiting. `Retry-After` tells when to try again.",
    503: "Redis, or for `/readyz` a worker, is not there. `Retry-After` tells when to try again.",
    507: "Storage is full.",
}


def describe_submission(
    response: Any, *models: type[BaseModel], with_files: tuple[type[BaseModel], ...] = ()
) -> dict[str, Any]:
    """The route arguments that document a POST which creates a job or a data set.

    Its body has the fields of `models`. A multipart body also has files, and those of `with_files`.
    """
    content = {}
    if with_files:
        with_file = _form_schema((*models, *with_files))
        with_file["properties"] = {**_FILES, **with_file["properties"]}
        content["multipart/form-data"] = _form_content(with_file)
    if models:
        content["application/x-www-form-urlencoded"] = _form_content(_form_schema(models))
        schema = _schema(models)
        # Swagger UI's own example would set every parameter at once.
        example = {"dataset_id": "ID"} if "dataset_id" in schema["properties"] else {}
        content["application/json"] = {"schema": schema, "example": example}
    required = bool(with_files or _schema(models)["required"])
    location = {"description": "Where to poll.", "schema": {"type": "string"}}
    return {
        "status_code": 202,
        "response_model": response,
        "responses": {202: {"description": "Accepted.", "headers": {"Location": location}}},
        "openapi_extra": {"requestBody": {"required": required, "content": content}},
    }


def _schema(models: tuple[type[BaseModel], ...]) -> Schema:
    schemas = [model.model_json_schema() for model in models]
    properties = {name: field for schema in schemas for name, field in schema["properties"].items()}
    return {
        "type": "object",
        "properties": properties,
        "required": [name for schema in schemas for name in schema.get("required", [])],
        "additionalProperties": False,
    }


def _form_schema(models: tuple[type[BaseModel], ...]) -> Schema:
    schema = _schema(models)
    for field in schema["properties"].values():
        # A form or query has no null, and a decimal is best shown as the number that it is.
        while "anyOf" in field:
            field.update(field.pop("anyOf")[0])
        if field.get("default") is None:
            field.pop("default", None)
            # Swagger UI would fill the field with a value of its own making.
            field["examples"] = [""]
    return schema


def _form_content(schema: Schema) -> Schema:
    lists = [name for name, field in schema["properties"].items() if field["type"] == "array"]
    return {
        "schema": schema,
        "encoding": {name: {"style": "form", "explode": True} for name in lists},
    }


def add_problem_responses(app: FastAPI) -> None:
    """Adds the problems that each operation can answer with, to the document that `app` keeps."""
    document = app.openapi()
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            for status in _error_statuses(path, operation):
                described = {"description": _PROBLEMS[status], "content": content}
                operation["responses"][str(status)] = described
            operation["responses"] = dict(sorted(operation["responses"].items()))


def _error_statuses(path: str, operation: Schema) -> set[int]:
    statuses = {403, 422, 503}
    if "security" in operation:
        statuses |= {401}
    if "{" in path:
        statuses |= {404, 409, 429}
    if "requestBody" in operation:
        statuses |= {400, 408, 413, 415}
    if "202" in operation["responses"]:
        statuses |= {404, 409, 429, 507}
    return statuses
