#include "cli.h"

const struct subcommand diff_subcommand = {"diff", "", "", NULL};
