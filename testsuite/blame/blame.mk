# make check-blame   find a fault of each kind in Debian's sources with instr blame, and time that
#                    FAULTS="lhasa dash" chooses some

.PHONY: check-blame
check-blame: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh jq time dpkg-dev gcc-11 gcc-12 cmake autoconf automake libtool
	@OUT='$(OUT)' sh testsuite/blame/run.sh $(BUILD)/world/sources $(BUILD)/blame $(FAULTS)
