"""A job's report."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from app.api.dependencies import SucceededJob, TheStore, find_table, required_table
from app.api.downloads import content_disposition
from app.api.heavy import Heavy
from basketry.report import ReportQuery, render
from basketry.results.file_names import data_stem, file_name

router = APIRouter(tags=["results"])


@router.get("/v1/jobs/{job_id}/report", response_class=HTMLResponse)
async def get_report(
    job: SucceededJob, query: Annotated[ReportQuery, Query()], store: TheStore, heavy: Heavy
) -> HTMLResponse:
    """A job as one self-contained HTML page, to open in a browser, save, print or mail.

    With the filters and `sort` of the rules, a `limit` and a `title`, it is a shortlist.
    """
    job.require_report()
    needs_rules = query.is_shortlist or query.sort
    rules = (required_table if needs_rules else find_table)(store, job, "rules")
    itemsets = find_table(store, job, "itemsets")
    page = await heavy.run(lambda: render(job, rules, itemsets, query).encode())
    name = file_name(query.title or data_stem(job.names, job.filename), "report", "html")
    return HTMLResponse(page, headers={"Content-Disposition": content_disposition("inline", name)})
