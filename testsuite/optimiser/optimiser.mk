# make check-optimiser   plant ten bugs in Debian's sparse in turn, and find each with instr bisect

.PHONY: check-optimiser
check-optimiser: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh tcl jq dpkg-dev
	@GCC='$(GCC)' OUT='$(OUT)' sh testsuite/optimiser/run.sh $(BUILD)/world/sources $(BUILD)/optimiser
