# flamegraph.pl and sqlite3 read the exported formats in the tests. GNU time gives peak memory.
TEST_PACKAGES += libdevel-nytprof-perl time sqlite3
