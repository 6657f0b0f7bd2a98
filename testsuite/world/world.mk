# make world            build and test Debian's source packages with and without instr, and compare
#                       the two; WORLD=jansson takes one. docs/world.md has the method.
# make check-projects   the same for two small ones, for CI

WORLD_PACKAGES := tcl jq dpkg-dev autoconf automake libtool cmake meson ninja-build pkg-config

.PHONY: world check-projects
check-projects: WORLD = jansson tinyxml2
world check-projects: all | $(filter deps,$(MAKECMDGOALS))
	@sh tools/install-packages.sh $(WORLD_PACKAGES)
	@GCC='$(GCC)' GXX='$(GXX)' OUT='$(OUT)' tclsh testsuite/world/run.tcl $(BUILD)/world $(WORLD)
