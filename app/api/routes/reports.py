"""A job's report."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.api.dependencies import Itemsets, SucceededJob, TheStore, table_of
from app.api.routes.results import DOWNLOADS

router = APIRouter(tags=["results"])


@router.get("/v1/jobs/{job_id}/report", response_class=HTMLResponse)
def get_report(request: Request, job: SucceededJob, itemsets: Itemsets, store: TheStore) -> str:
    """A mining job as one self-contained HTML page, to open in a browser, save or mail."""
    # Matplotlib would slow the start of the API, which loads it in the background instead.
    from app.results.report import render

    rules = table_of(store, job, "rules")
    downloads = {
        f"{rows}.{extension}": str(request.url_for(f"download_{rows}_{extension}", job_id=job.id))
        for rows in (("itemsets",) if rules is None else ("rules", "itemsets"))
        for extension in DOWNLOADS[rows]
    }
    return render(job, itemsets, rules, downloads)
