# The tests give the folded stacks to its flamegraph.pl.
TEST_PACKAGES += libdevel-nytprof-perl
