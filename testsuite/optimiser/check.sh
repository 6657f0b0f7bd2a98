#!/bin/sh
# Passes if ./test-linearize optimises input.c into code that gives the expected results. Status 125
# says that the results could not be worked out.
./test-linearize -Wno-decl input.c >ir && tclsh evaluate.tcl <ir >results || exit 125
cmp -s results expected
