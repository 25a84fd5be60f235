"""Items to suggest for baskets."""

from fastapi import APIRouter, Response
from pydantic_core import to_json

from app.api.dependencies import Rules
from app.results.recommendations import RecommendationRequest, recommend
from app.results.rows import Recommendations

router = APIRouter(tags=["results"])


@router.post("/v1/jobs/{job_id}/recommendations", response_model=Recommendations)
def recommend_items(rules: Rules, request: RecommendationRequest) -> Response:
    """For each basket, the best items that it lacks, from the rules whose antecedent it holds.

    Each item comes once, with its best rule.
    """
    return Response(to_json({"results": recommend(rules, request)}), media_type="application/json")
