# make world            build and test Debian's source packages with and without instr, and compare
#                       the two; WORLD=jansson takes one. docs/world.md has the method.
# make check-projects   the same for two small ones, for CI
# make world-sweep      sweep the suites of six of them, and confirm each finding under valgrind

WORLD_PACKAGES := tcl jq dpkg-dev autoconf automake libtool cmake meson ninja-build pkg-config

.PHONY: world world-sweep check-projects
check-projects: WORLD = jansson tinyxml2
world check-projects: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh $(WORLD_PACKAGES)
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(OUT)' tclsh testsuite/world/run.tcl $(BUILD)/world $(WORLD)

world-sweep: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh $(WORLD_PACKAGES) valgrind time
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(OUT)' tclsh testsuite/world/sweep.tcl $(BUILD)/world $(WORLD)
