# make man    the man pages, in docs/man
TEST_PACKAGES += help2man man-db

.PHONY: man clean-man
man: instr
	sh docs/man/generate.sh ./instr docs/man

clean: clean-man
clean-man:
	rm -f docs/man/*.1
