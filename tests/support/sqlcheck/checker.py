"""The checker's front: jobs go in, in the order sent, and findings come out."""

from support.sqlcheck import zetasql_service
from support.sqlcheck.catalog import Catalog
from support.sqlcheck.findings import Finding, Kind, Refusal, Report
from support.sqlcheck.script import Script
from support.sqlcheck.source import Source

MAX_QUERY_LENGTH = 1024 * 1024


class Checker:
    """Learns tables from the DDL it checks.

    For any other table it calls `lookup(project, dataset, table)`, once per job that names it, which returns a
    google.cloud.bigquery.Table or None.
    """

    def __init__(self, lookup=None):
        self.catalog = Catalog(lookup)
        self.report = Report()

    def check(self, sql):
        """The findings in one job, which is a statement or a whole script."""
        self.catalog.start_job()
        self.report = Report()
        source = Source(sql)
        self.report.findings += [Finding(Kind.MARKER, problem, sql) for problem in source.marker_problems()]
        try:
            if len(sql) > MAX_QUERY_LENGTH:
                raise Refusal(Kind.INVALID, f"The job has {len(sql):,} characters, over BigQuery's limit of 1 MB")
            Script(source, self.catalog, self.report).check(zetasql_service.parse(sql))
        except Refusal as refusal:
            self.report.findings.append(Finding(refusal.kind, str(refusal), sql))
        return self.report.findings

    @property
    def exceptions(self):
        """The WholeTableRead of each marked scan in the last job checked."""
        return self.report.exceptions

    @property
    def skipped(self):
        """The last job's statements that were only parsed, since they read a metadata view that it does not know."""
        return self.report.skipped

    @property
    def wrapped_clusters(self):
        """The cluster columns that the last job matched only through a function, which skips no block."""
        return self.report.wrapped_clusters

    def forget(self, project, dataset, table):
        """For a table that was dropped or changed by something that the checker was not shown, such as the API."""
        self.catalog.drop((project, dataset, table))
