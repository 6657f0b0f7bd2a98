/* A script may hand a secret to a test, and reports are shared. These err on the side of hiding. */
#ifndef INSTR_TOOLS_TRIAL_SECRETS_H
#define INSTR_TOOLS_TRIAL_SECRETS_H

#include "base/words.h"

/* For NAME=VALUE. */
bool may_hold_secret(const char *variable);
/* Whether a word has in it the value of a variable of ours that may be a secret. */
bool any_holds_secret(struct words words);
/* With $NAME in the place of each such value. */
const char *without_secrets(const char *word, struct arena *arena);

#endif
