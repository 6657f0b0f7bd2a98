#include "cli.h"

const struct subcommand merge_subcommand = {"merge", "", "", NULL};
