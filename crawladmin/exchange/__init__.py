"""Moving data in and out: seed lists, WARC archives, exports, backups and submitted sites."""
