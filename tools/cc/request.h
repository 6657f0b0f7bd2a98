/* What a command line asks of GCC. */
#ifndef INSTR_TOOLS_CC_REQUEST_H
#define INSTR_TOOLS_CC_REQUEST_H

#include "base/words.h"

#define PLUGIN_ARGUMENT "-fplugin-arg-instr-"

struct request {
  struct words arguments;       /* with the response files read */
  struct words inputs;          /* files, and libraries as -lNAME */
  struct words library_folders; /* from -L */
  const char *first_file;       /* or NULL */
  bool has_work;                /* not only a question, such as -v, or a faulty line */
  bool links;                   /* an executable or a library, not -r */
  bool makes_executable;        /* for certain, and nothing else of its sources */
  bool is_feature_check;        /* of Autoconf, CMake or Meson */
  bool loads_plugin;            /* by itself */
  bool is_freestanding;         /* its sources are not for a program with libc */
  bool is_shared;
  bool is_static;
  bool takes_static_libc; /* by what the linker itself is told */
  bool tells_linker_shared;
  bool sanitizes_heap;
  bool wraps_dlsym; /* or one of its relatives */
  bool has_default_libraries;
  bool names_libc;
  bool has_start_files;
};

struct request read_request(struct words arguments);

#endif
