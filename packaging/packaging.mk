# make install      under PREFIX, or DESTDIR and PREFIX; `make uninstall` undoes it
# make dist         the source tarball
# make deb          the Debian package

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# yes, no, or auto: only if GCC's plugin folder is under PREFIX.
INSTALL_IN_GCC ?= auto

# Raise it when a symbol changes its meaning. One that has gone is named by the loader, and stops
# only the programs that use it.
SONAME := libinstr.so.0
VERSIONED_LIBRARY := $(BUILD)/libinstr.so.$(VERSION)
TARBALL := $(OUT)/instr-$(VERSION).tar.gz

BUILD_PACKAGES += help2man

.PHONY: install uninstall dist deb

all: $(VERSIONED_LIBRARY)
$(VERSIONED_LIBRARY): $(RUNTIME_OBJECTS) packaging/libinstr.map
	$(call step,LINK,$@)
	$(call link_runtime,$(SONAME),packaging/libinstr.map)

# The folders reach the script through its environment, so they may hold any character.
$(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR INSTALL_IN_GCC, \
  $(eval install uninstall: export $(name) := $$($(name))))

install: all
	@GCC='$(GCC)' sh packaging/install.sh $(OUT) $(VERSIONED_LIBRARY) $(SONAME) $(VERSION)

uninstall:
	@sh packaging/uninstall.sh

dist:
	@sh packaging/dist.sh $(TARBALL)

deb: dist
	@GCC='$(GCC)' GXX='$(GXX)' sh packaging/deb.sh $(TARBALL) $(VERSION) $(BUILD)/deb $(OUT)

clean: clean-packaging
.PHONY: clean-packaging
clean-packaging:
	rm -f $(TARBALL) $(OUT)/instr_$(VERSION)_*.deb
