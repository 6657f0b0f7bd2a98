# make check-html   the HTML report's tests, in headless Chromium

TEST_PACKAGES += chromium

HTML_SCRIPTS := $(wildcard tools/html/viewer/*.js)
HTML_ASSETS := $(HTML_SCRIPTS) $(wildcard tools/html/viewer/*.css tools/html/viewer/*.html)
HTML_ASSET_OBJECT := $(call objects,host,tools/html/viewer/assets.S)
OBJECTS += $(HTML_ASSET_OBJECT)

$(OUT)/instr objects: $(HTML_ASSET_OBJECT)
$(HTML_ASSET_OBJECT): $(BUILD)/toolchain Makefile

$(HTML_ASSET_OBJECT): tools/html/viewer/assets.S $(HTML_ASSETS)
	@mkdir -p $(@D)
	$(call step,AS,$<)
	$(HOST_CC) $(CPPFLAGS) $(CFLAGS) -Wa,-I$(<D) -c $< -o $@

.PHONY: check-html lint-html

# The test files lie a folder deeper than those that `make check` runs.
check-html: all
	@GCC='$(GCC)' GXX='$(GXX)' sh testsuite/run.sh $(BUILD)/html-tests \
	  $(wildcard testsuite/instr.html/browser/*.exp)

lint: lint-html
lint-html:
	@clang-format --dry-run --Werror $(HTML_SCRIPTS)
	@! grep -niE '</script|<!--|innerHTML' $(HTML_SCRIPTS)
