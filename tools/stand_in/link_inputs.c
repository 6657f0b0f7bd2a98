#include "link_inputs.h"

#include "base/cli.h"
#include "stand_in.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The source's name, as the object has it; or NULL. */
static const char *source_of_object(Elf *object) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));) {
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
      continue;
    for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
        return elf_strptr(object, header.sh_link, symbol.st_name);
  }
  return NULL;
}

static void add_object(struct link_input *input, struct link_object object) {
  input->objects = make_room(input->objects, input->object_count, sizeof object);
  input->objects[input->object_count++] = object;
}

static void read_object(struct link_input *input, Elf *object, const char *name) {
  GElf_Ehdr header;
  size_t size;
  const char *bytes = elf_rawfile(object, &size);
  if (bytes && gelf_getehdr(object, &header) && header.e_type == ET_REL)
    add_object(input,
               (struct link_object){name, hash_of_bytes((struct span){bytes, bytes + size}),
                                    format_text("%s", or_else(source_of_object(object), ""))});
}

static void read_objects(struct link_input *input, const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return;
  Elf *whole = elf_begin(file, ELF_C_READ_MMAP, NULL);
  if (elf_kind(whole) == ELF_K_AR)
    input->is_archive = true;
  else
    read_object(input, whole, path);
  Elf_Cmd next = elf_kind(whole) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
  for (Elf *member; (member = elf_begin(file, next, whole)); elf_end(member)) {
    read_object(input, member, format_text("%s(%s)", path, elf_getarhdr(member)->ar_name));
    next = elf_next(member);
  }
  elf_end(whole);
  close(file);
}

/* A thin archive holds only its members' paths, and libelf does not read it. */
static void read_thin_archive(struct link_input *input) {
  char *listing = workspace_path("cache", format_text("%d.members", getpid()));
  input->is_archive = true;
  if (run_command(&(struct command){".", "ar", WORDS("t", input->path), {0}}, NULL, listing) != 0)
    add_object(input, (struct link_object){input->path, "", ""});
  char *rest = (char *)read_file(listing).begin;
  for (const char *member; (member = strsep(&rest, "\n")) && *member;)
    read_objects(input, member);
}

/* "" if the linker would take a shared library, or one outside the -L folders. */
static const char *archive_for(const struct command *link, const char *name, bool is_static) {
  for (size_t i = 0; i < link->arguments.count; i++) {
    const char *word = link->arguments.items[i];
    if (!has_prefix(word, "-L"))
      continue;
    const char *folder =
        word[2] || i + 1 == link->arguments.count ? word + 2 : link->arguments.items[i + 1];
    folder = command_path(link, folder);
    if (!is_static && *stamp_of(format_text("%s/lib%s.so", folder, name)))
      return "";
    const char *path = *name == ':' ? format_text("%s/%s", folder, name + 1)
                                    : format_text("%s/lib%s.a", folder, name);
    if (*stamp_of(path))
      return path;
  }
  return "";
}

/* A GCC outside the system's folders has its start files and libraries below its own prefix. */
static bool comes_with_gcc(const struct command *link, const char *path) {
  const char *program = or_else(realpath(link->program, NULL), "");
  const char *inner = or_else(strstr(program, "/libexec/gcc/"), strstr(program, "/lib/gcc/"));
  return inner && !has_prefix(program, "/usr/") &&
         strncmp(or_else(realpath(path, NULL), ""), program, (size_t)(inner - program) + 1) == 0;
}

struct link_input *link_inputs(const struct command *link, size_t *count) {
  elf_version(EV_CURRENT);
  struct link_input *inputs = NULL;
  *count = 0;
  bool is_static = false;
  for (size_t i = 0; i < link->arguments.count; i++) {
    const char *word = link->arguments.items[i];
    i += command_takes_value(link, word);
    is_static =
        is_among(word, "-static -Bstatic ") || (is_static && strcmp(word, "-Bdynamic") != 0);
    const char *path = word[0] != '-'           ? command_path(link, word)
                       : has_prefix(word, "-l") ? archive_for(link, word + 2, is_static)
                                                : "";
    if (!*path || is_system_file(path) || comes_with_gcc(link, path))
      continue;
    struct link_input input = {word, .path = path};
    if (*stamp_of(path) && has_prefix(or_else(read_file_start(path, SARMAG).begin, ""), "!<thin>"))
      read_thin_archive(&input);
    else if (*stamp_of(path))
      read_objects(&input, path);
    inputs = make_room(inputs, *count, sizeof input);
    inputs[(*count)++] = input;
  }
  return inputs;
}
