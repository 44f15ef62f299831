"""Link analysis: anchor text, PageRank and the link graph that queries read."""
