#include "cli.h"

const struct subcommand top_subcommand = {"top", "", "", NULL};
