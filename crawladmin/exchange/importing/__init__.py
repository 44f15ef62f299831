"""Reading what the operator brings from elsewhere: lists of seeds, and Yioop's crawl.ini."""
