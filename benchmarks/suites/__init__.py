"""One module or package for each subject, with `run(report, folder)`."""
