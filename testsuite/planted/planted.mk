# make check-sweep          plant bugs in seven projects, and compare instr sweep with ASan and strace;
#                           PLANTED=jansson takes one project, and PLANTED_SEED=2 other bugs
# make check-sweep-sample   the same for a few bugs in one project, for CI

# For lint, which reads the workloads without the projects' sources.
TEST_PACKAGES += libyaml-dev libcjson-dev libjson-c-dev libbz2-dev

.PHONY: check-sweep check-sweep-sample
check-sweep-sample: PLANTED = jansson
check-sweep-sample: PLANTED_EACH = 4
check-sweep check-sweep-sample: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh tcl jq dpkg-dev cmake strace
	@GCC='$(GCC)' OUT='$(OUT)' PLANTED_EACH='$(PLANTED_EACH)' PLANTED_SEED='$(PLANTED_SEED)' \
	  tclsh testsuite/planted/run.tcl $(BUILD)/world/sources $(BUILD)/planted $(PLANTED)
