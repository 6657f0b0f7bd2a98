# The tests give the folded stacks to its flamegraph.pl, and the tracefiles to genhtml.
TEST_PACKAGES += libdevel-nytprof-perl lcov
