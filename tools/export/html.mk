# make check-html   the HTML report's tests, in headless Chromium

TEST_PACKAGES += chromium

HTML_SOURCES := $(wildcard tools/export/html/*.c)
HTML_SCRIPTS := $(wildcard tools/export/html/*.js)
HTML_ASSETS := $(HTML_SCRIPTS) $(wildcard tools/export/html/*.css tools/export/html/*.html)
HTML_ASSET_OBJECT := $(call objects,host,tools/export/html/assets.S)
HTML_OBJECTS := $(call objects,host,$(HTML_SOURCES)) $(HTML_ASSET_OBJECT)
OBJECTS += $(HTML_OBJECTS)

$(OUT)/instr objects: $(HTML_OBJECTS)
$(HTML_OBJECTS) $(addprefix tidy/,$(HTML_SOURCES)): $(BUILD)/toolchain Makefile

$(HTML_ASSET_OBJECT): tools/export/html/assets.S $(HTML_ASSETS)
	@mkdir -p $(@D)
	$(HOST_CC) $(CPPFLAGS) $(CFLAGS) -Wa,-I$(<D) -c $< -o $@

.PHONY: check-html lint-html

# The test file lies a folder deeper than those that `make check` runs.
check-html: all
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/html-tests browser.exp

lint: lint-html
lint-html: $(addprefix tidy/,$(HTML_SOURCES))
	@clang-format --dry-run --Werror $(HTML_SCRIPTS) $(wildcard tools/export/html/*.[ch])
	@! grep -niE '</script|<!--|innerHTML' $(HTML_SCRIPTS)
