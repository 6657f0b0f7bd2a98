/* The objects that go into a link, other than the system's and GCC's own. */
#ifndef INSTR_TOOLS_STAND_IN_LINK_INPUTS_H
#define INSTR_TOOLS_STAND_IN_LINK_INPUTS_H

#include "workspace.h"

struct link_object {
  const char *name;   /* a path, or ARCHIVE(MEMBER) */
  const char *hash;   /* of its bytes; "" if it cannot be read */
  const char *source; /* as the object names it, or "" */
};

struct link_input {
  const char *word; /* of the command: a path, or -lNAME */
  const char *path;
  bool is_archive;
  struct link_object *objects; /* none for a shared library, or a file that is gone */
  size_t object_count;
};

struct link_input *link_inputs(const struct command *link, size_t *count);

#endif
