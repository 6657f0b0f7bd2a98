# instr top
TOOL_LIBRARIES += -lncursesw -ltinfo
BUILD_PACKAGES += libncurses-dev
TEST_PACKAGES += tmux
