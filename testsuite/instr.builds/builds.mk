# make check-install    install from the tarball, a clone and the Debian package, and use each copy

TEST_PACKAGES += autoconf cmake meson ninja-build pkg-config ccache python3 automake libtool

.PHONY: check-install

# These test files lie a folder deeper than those that `make check` runs.
check-install: all
	@sh tools/install-packages.sh git debhelper lintian
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/install-tests distribution.exp
