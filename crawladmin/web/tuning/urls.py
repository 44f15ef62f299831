from crawladmin.web.shared.shortcuts import crawl_path
from crawladmin.web.tuning import explain, history, preview, review

urlpatterns = [
    crawl_path("urls/<int:url_id>/", explain.known_url, name="url"),
    crawl_path("explain/", explain.any_url, name="explain"),
    crawl_path("fetch-now/", explain.fetch, name="fetch-now"),
    crawl_path("preview/", preview.preview_fix, name="crawl-preview-change"),
    crawl_path("preview/<int:draft_id>/", preview.show, name="preview"),
    crawl_path("preview/<int:draft_id>/save/", preview.save, name="save-draft"),
    crawl_path("preview/<int:draft_id>/again/", preview.again, name="preview-again"),
    crawl_path("preview/<int:draft_id>/discard/", preview.discard, name="discard-draft"),
    crawl_path("history/", history.index, name="history"),
    crawl_path("history/<int:number>/restore/", history.restore, name="restore-revision"),
    crawl_path("applying/", history.applying, name="applying"),
    crawl_path("purge/", history.purge, name="purge"),
    crawl_path("review/", review.index, name="review"),
    crawl_path("review/<int:url_id>/", review.glance, name="glance"),
    crawl_path("review/ticked/", review.act_on_ticked, name="review-ticked"),
    crawl_path("retry/", review.retry_all, name="retry-failures"),
]
