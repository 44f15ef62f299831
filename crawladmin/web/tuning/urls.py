from django.urls import path

from crawladmin.web.tuning import explain, history, preview, review

urlpatterns = [
    path("urls/<int:url_id>/", explain.known_url, name="url"),
    path("explain/", explain.any_url, name="explain"),
    path("fetch-now/", explain.fetch, name="fetch-now"),
    path("preview/", preview.of_a_fix, name="crawl-preview-change"),
    path("preview/<int:draft_id>/", preview.show, name="preview"),
    path("preview/<int:draft_id>/save/", preview.save, name="save-draft"),
    path("preview/<int:draft_id>/again/", preview.again, name="preview-again"),
    path("preview/<int:draft_id>/discard/", preview.discard, name="discard-draft"),
    path("history/", history.index, name="history"),
    path("history/<int:number>/restore/", history.restore, name="restore-revision"),
    path("applying/", history.applying, name="applying"),
    path("purge/", history.purge, name="purge"),
    path("review/", review.index, name="review"),
    path("review/<int:url_id>/", review.glance, name="glance"),
    path("review/ticked/", review.act_on_ticked, name="review-ticked"),
    path("retry/", review.retry_all, name="retry-failures"),
]
