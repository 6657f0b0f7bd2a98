#include "cli.h"

const struct subcommand suggest_subcommand = {"suggest", "", "", NULL};
