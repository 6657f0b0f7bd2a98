/* Keeps the user's tree safe. However this program ends, the tree is left with nothing that a trial
   made, and its build system can tell what is out of date. */
#ifndef INSTR_TOOLS_BLAME_TREE_H
#define INSTR_TOOLS_BLAME_TREE_H

#include "stand_in/workspace.h"

/* Waits until no other blame runs in this folder, and creates the workspace. */
void tree_open(void);
/* Exits if another blame is at work in the folder of this file. */
void tree_claim(const char *output);
/* Copies an object of the plain build, for tree_put_back. */
void tree_keep(const struct step *step);
/* Deletes an output, so that the build makes it again. */
void tree_remove(const char *output);
/* The build has just made every output again, as it is. */
void tree_note_plain(void);
/* The good build has a folder of its own, so its outputs can stay. */
void tree_forget_good_build(void);

/* A link outside the build writes a draft, which then takes the output's place. The plain file
   waits beside it, under a hidden name. */
void tree_prepare_swap(const char *output);
char *tree_draft_of(const char *output);
bool tree_swap_in(const char *output);
void tree_swap_back(void);

/* Takes the trials' files out of the tree, and returns whether the build must run again. What the
   stand-ins do from then on is plain. */
bool tree_put_back(void);
/* Removes the workspace. */
void tree_close(void);

/* cleaning.c. The shell command without what makes it build everything: make's -B, CMake's
   --clean-first, and the goal `clean`. */
const char *without_cleaning(const char *build);

#endif
