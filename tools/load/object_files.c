/* Finds the sections of records in folders, archives and ELF files. */
#include "objects.h"

#include "base/cli.h"
#include "base/files.h"
#include "base/keyed.h"
#include "shared/base/hash.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <gelf.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

static const char damaged[] = "the file is truncated or corrupt";

static void search_file(struct object_search *search, const char *path);

static void note_fault(struct object_search *search, const char *object, const char *fault) {
  complain("--objects: %s: %s", object, fault);
  search->has_fault = true;
}

/* For LTO, GCC keeps the options of the compilation, each in quotes. */
static bool names_plugin(struct span options) {
  return contains(options, "instr.so'") || contains(options, "'-fplugin=instr'");
}

/* Returns false if the object is damaged. */
static bool search_sections(struct object_search *search, Elf *elf, const char *object) {
  GElf_Ehdr file_header;
  size_t count;
  size_t names;
  /* The list of sections comes last. If it has been cut off, libelf just finds no sections. */
  if (!gelf_getehdr(elf, &file_header) || elf_getshdrnum(elf, &count) ||
      (file_header.e_shoff && !count) || elf_getshdrstrndx(elf, &names))
    return false;
  bool has_records = false;
  bool has_bytecode = false;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    const char *name =
        gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
    if (!name)
      return false;
    bool is_records = strcmp(name, "instr_records") == 0;
    /* A file of debug information lists its program's sections without their contents. */
    if ((!is_records && strcmp(name, ".gnu.lto_.opts") != 0) || header.sh_type == SHT_NOBITS ||
        !header.sh_size)
      continue;
    Elf_Data *data = elf_rawdata(section, NULL);
    if (!data)
      return false;
    struct span bytes = {data->d_buf, (const char *)data->d_buf + data->d_size};
    if (is_records && !search->take_records(bytes, object, search->context))
      return false;
    has_records |= is_records;
    has_bytecode |= !is_records && names_plugin(bytes);
  }
  search->instrumented += has_records;
  if (has_bytecode && !has_records && !search->slim++)
    search->first_slim = arena_string(&search->arena, object);
  return true;
}

/* Returns false if the members stop short of the archive's end. */
static bool search_archive(struct object_search *search, int file, Elf *archive, const char *path,
                           int64_t size) {
  int64_t end = SARMAG;
  Elf_Cmd next = ELF_C_READ_MMAP;
  for (Elf *member; (member = elf_begin(file, next, archive)); elf_end(member)) {
    const Elf_Arhdr *header = elf_getarhdr(member);
    if (header) {
      char *object = format_text("%s(%s)", path, header->ar_name);
      if (elf_kind(member) == ELF_K_ELF && !search_sections(search, member, object))
        note_fault(search, object, damaged);
      free(object);
      end = elf_getbase(member) + header->ar_size;
    }
    next = elf_next(member);
  }
  /* A member of odd size is followed by one byte of padding. */
  return size - end <= 1;
}

/* Returns the table of long names, which is empty if there is none. Its `begin` is NULL if the
   archive is damaged. Only an index of symbols can come before that table. */
static struct span find_long_names(struct span archive) {
  const char *at = archive.begin + SARMAG;
  while (archive.end - at >= (ptrdiff_t)sizeof(struct ar_hdr)) {
    const struct ar_hdr *header = (const void *)at;
    struct span digits = span_trim((struct span){header->ar_size, header->ar_fmag});
    int64_t size;
    at += sizeof *header;
    if (!span_to_natural(digits, &size, &(struct parse_error){0}) || size > archive.end - at)
      return (struct span){0};
    if (memcmp(header->ar_name, "//", 2) == 0)
      return (struct span){at, at + size};
    at += size + size % 2;
  }
  return at == archive.end ? (struct span){at, at} : (struct span){0};
}

/* libelf does not read thin archives. Such an archive holds no members. Its table of long names has
   their paths, which start from the archive's folder and each end with "/\n". */
static bool search_thin_archive(struct object_search *search, struct span archive,
                                const char *path) {
  struct span names = find_long_names(archive);
  if (!names.begin)
    return false;
  char *real_path = realpath(path, NULL);
  const char *folder = dirname(arena_string(&search->arena, real_path ? real_path : path));
  free(real_path);
  for (const char *end; (end = memmem(names.begin, span_length(names), "/\n", 2));) {
    const char *name = arena_copy(&search->arena, names.begin, (size_t)(end - names.begin));
    const char *member = *name == '/' ? name : ARENA_JOIN(&search->arena, folder, "/", name);
    if (access(member, F_OK) == 0)
      search_file(search, member);
    else
      note_fault(search, ARENA_JOIN(&search->arena, path, "(", name, ")"), strerror(errno));
    names.begin = end + 2;
  }
  return true;
}

static bool starts_with(struct span bytes, const char *magic) {
  return span_length(bytes) >= strlen(magic) && memcmp(bytes.begin, magic, strlen(magic)) == 0;
}

/* Returns false if the file is damaged. */
static bool search_contents(struct object_search *search, int file, Elf *elf, const char *path) {
  size_t size = 0;
  const char *begin = elf_rawfile(elf, &size);
  struct span bytes = begin ? (struct span){begin, begin + size} : span_of("");
  if (elf_kind(elf) == ELF_K_AR)
    return search_archive(search, file, elf, path, (int64_t)size);
  if (starts_with(bytes, THIN_ARCHIVE_MAGIC))
    return search_thin_archive(search, bytes, path);
  return elf && (!starts_with(bytes, ELFMAG) || search_sections(search, elf, path));
}

/* Links and thin archives may lead to one file many times, or in a circle. */
static bool is_new_file(struct object_search *search, const struct stat *status) {
  uint64_t key = hash_bytes(status->st_dev, &status->st_ino, sizeof status->st_ino);
  return keyed_add(&search->files_seen, key, &search->arena);
}

static void search_file(struct object_search *search, const char *path) {
  /* This comes before opening, which would wait on a FIFO and might disturb a device. */
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !is_new_file(search, &status))
    return;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    note_fault(search, path, strerror(errno));
    return;
  }
  Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
  if (!search_contents(search, file, elf, path))
    note_fault(search, path, damaged);
  elf_end(elf);
  close(file);
}

static int name_order(const FTSENT **left, const FTSENT **right) {
  return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* A link to a folder is followed only if it is `path` itself, since others often lead out of the
   build. */
void search_objects(struct object_search *search, const char *path) {
  elf_version(EV_CURRENT);
  char *roots[] = {(char *)path, NULL};
  FTS *walk = access(path, F_OK) == 0
                  ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, name_order)
                  : NULL;
  if (!walk) {
    note_fault(search, path, strerror(errno));
    return;
  }
  for (const FTSENT *entry; (entry = fts_read(walk));)
    if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
      search_file(search, entry->fts_path);
    else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
      note_fault(search, entry->fts_path, strerror(entry->fts_errno));
  fts_close(walk);
}
