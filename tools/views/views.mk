# flamegraph.pl reads the folded stacks in the tests. GNU time gives peak memory.
TEST_PACKAGES += libdevel-nytprof-perl time
