"""What a searcher sees: results with snippets, topics and cached copies."""
