"""The page of ``cjl review``, and its server. The page's source is in ``page/`` of a checkout."""

from cjl_mm.review.server import ReviewServer
from cjl_mm.review.session import ReviewSession, open_review

__all__ = ["ReviewServer", "ReviewSession", "open_review"]
