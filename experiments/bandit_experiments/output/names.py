"""The files of a report, besides its figures."""

SUMMARY, REPORT, LATEX = "summary.csv", "report.html", "table.tex"
