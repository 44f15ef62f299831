"""What every other package builds on: the models, the options, compiled rules and jobs."""
