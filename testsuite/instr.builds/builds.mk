# make check-install    install from the tarball, a clone and the Debian package, and use each copy
# make check-projects   build two of Debian's source packages with instr-gcc, and run their tests

TEST_PACKAGES += autoconf cmake meson ninja-build pkg-config ccache python3

.PHONY: check-install check-projects

# These test files lie a folder deeper than those that `make check` runs.
check-install: all
	@sh tools/install-packages.sh git debhelper lintian
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/install-tests distribution.exp

check-projects: all
	@sh tools/install-packages.sh dpkg-dev autoconf automake libtool cmake
	@sh testsuite/instr.builds/projects/fetch.sh $(BUILD)/projects jansson tinyxml2
	@PROJECTS='$(abspath $(BUILD))/projects' GCC='$(GCC)' GXX='$(GXX)' \
	  sh testsuite/run.sh $(BUILD)/project-tests projects.exp
