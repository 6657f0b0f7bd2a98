/* Whole files and folders. */
#ifndef INSTR_TOOLS_BASE_FILES_H
#define INSTR_TOOLS_BASE_FILES_H

#include "shared/base/span.h"

/* A zero byte follows the bytes, and the caller frees `begin`. If the file cannot be read, that is
   NULL and errno says why. The first reads little more than `most` bytes. */
struct span read_file_start(const char *path, size_t most);
static inline struct span read_file(const char *path) { return read_file_start(path, SIZE_MAX); }
struct span read_all(int file, size_t most);

/* For bytes that may have zeros among them, or that could not be read. */
bool contains(struct span bytes, const char *text);

/* "-" is stdout. Exits if it cannot write. */
void write_file(const char *path, struct span bytes, int more_flags);

/* The real path of a new folder in `parent`, whose name starts with `prefix`. Returns NULL, with
   errno set, if there can be none. */
char *make_folder_in(const char *parent, const char *prefix);
const char *folder_for_temporaries(void);
static inline char *make_temporary_folder(const char *prefix) {
  return make_folder_in(folder_for_temporaries(), prefix);
}
/* Whether it has no inode, or at most `spare` bytes, left for this user. */
bool is_disk_full(const char *folder, size_t spare);
/* Removes a folder and all that is in it. Links are not followed. */
void remove_tree(const char *path);

/* The path of a file that came with this program. Exits if it is missing. */
char *own_file(const char *name);
/* As dirname, but the caller frees the result. */
char *parent_of(const char *path);
/* The folder that really holds a file. Exits if the file is missing. */
char *real_folder_of(const char *path);

#endif
