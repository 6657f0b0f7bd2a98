/* The stand-ins for collect2, through which GCC runs the linker, and for lto1, which compiles the
   whole program during a link. */
#include "differences.h"
#include "stand_in.h"

#include "base/cli.h"
#include "cc/request.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Evidence: which inputs of a link were not built unoptimised */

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

static void examine_object(Elf *object, const char *name) {
  GElf_Ehdr header;
  size_t size;
  const char *bytes = elf_rawfile(object, &size);
  if (!bytes || !gelf_getehdr(object, &header) || header.e_type != ET_REL ||
      was_seen((struct span){bytes, bytes + size}))
    return;
  append_words(workspace_path(".", "unseen"), WORDS(name, or_else(source_of_object(object), "")));
}

static void examine_file(const char *path, bool may_be_thin);

/* A thin archive holds only its members' paths, and libelf does not read it. */
static void examine_thin_archive(const char *path) {
  char *listing = workspace_path("cache", format_text("%d.members", getpid()));
  if (run_command(&(struct command){".", "ar", WORDS("t", path), {0}}, NULL, listing) != 0)
    append_words(workspace_path(".", "unseen"), WORDS(path, ""));
  char *rest = (char *)read_file(listing).begin;
  for (const char *member; (member = strsep(&rest, "\n")) && *member;)
    examine_file(member, false);
}

static void examine_file(const char *path, bool may_be_thin) {
  if (!*stamp_of(path) || is_system_file(path))
    return;
  if (may_be_thin && has_prefix(or_else(read_file_start(path, SARMAG).begin, ""), "!<thin>")) {
    examine_thin_archive(path);
    return;
  }
  int file = open(path, O_RDONLY | O_CLOEXEC);
  Elf *whole = elf_begin(file, ELF_C_READ_MMAP, NULL);
  if (elf_kind(whole) != ELF_K_AR)
    examine_object(whole, path);
  Elf_Cmd next = elf_kind(whole) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
  for (Elf *member; (member = elf_begin(file, next, whole)); elf_end(member)) {
    examine_object(member, format_text("%s(%s)", path, elf_getarhdr(member)->ar_name));
    next = elf_next(member);
  }
  elf_end(whole);
  close(file);
}

/* A shared library is judged when the test loads it. */
static const char *archive_for(const struct command *link, const char *name, bool is_static) {
  for (size_t i = 0; i < link->arguments.count; i++) {
    const char *word = link->arguments.items[i];
    if (!has_prefix(word, "-L"))
      continue;
    const char *folder =
        word[2] || i + 1 == link->arguments.count ? word + 2 : link->arguments.items[i + 1];
    if (!is_static && *stamp_of(format_text("%s/lib%s.so", folder, name)))
      return "";
    const char *path = *name == ':' ? format_text("%s/%s", folder, name + 1)
                                    : format_text("%s/lib%s.a", folder, name);
    if (*stamp_of(path))
      return path;
  }
  return "";
}

static void examine_inputs(const struct command *link) {
  elf_version(EV_CURRENT);
  /* A GCC outside the system's folders has its start files and libraries below its own prefix. */
  const char *inner =
      or_else(strstr(link->program, "/libexec/"), strstr(link->program, "/lib/gcc/"));
  const char *prefix =
      inner ? format_text("%.*s/", (int)(inner - link->program), link->program) : "";
  bool is_static = false;
  for (size_t i = 0; i < link->arguments.count; i++) {
    const char *word = link->arguments.items[i];
    is_static =
        is_among(word, "-static -Bstatic ") || (is_static && strcmp(word, "-Bdynamic") != 0);
    const char *path = word[0] != '-'           ? word
                       : has_prefix(word, "-l") ? archive_for(link, word + 2, is_static)
                                                : "";
    if (!inner || !has_prefix(path, prefix) || has_prefix(prefix, "/usr/"))
      examine_file(*path ? command_path(link, path) : "", true);
    i += command_takes_value(link, word);
  }
}

/* Linking */

static bool steers_lto(void) { return span_length(read_file(workspace_path("plans", "lto"))); }

static const char *real_output(const struct command *link, const char *output) {
  const char *path = command_path(link, output);
  const char *folder = realpath(format_text("%.*s", (int)(basename(path) - path), path), NULL);
  return folder ? format_text("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, basename(path))
                : path;
}

int stand_in_for_linker(struct command given) {
  struct words arguments = words_with_response_files(given.arguments);
  const char *output = or_else(value_of(arguments, "-o "), "a.out");
  struct command bad = given;
  bad.arguments = without(arguments, "-o", 1);
  const char *unit = real_output(&bad, output);
  if (has_prefix(basename(unit), "conftest") || read_request(WORDS(output)).is_feature_check)
    become(&given);

  const char *plan_text = plan_for(unit);
  struct plan plan = plan_parse(plan_text);
  struct command link = planned_command(&bad, unit, &plan);
  /* The build's own line may use a response file because it is too long without one. */
  if (words_are_equal(link.arguments, bad.arguments))
    link.arguments = given.arguments;
  else
    words_add_all(&link.arguments, WORDS("-o", output));
  if (steers_lto()) {
    setenv("COMPILER_PATH",
           format_text("%s/bin:%s", workspace, or_else(getenv("COMPILER_PATH"), "")), true);
    link.environment = (struct words){0};
  }
  /* A link has a trial's code if any of its inputs has. */
  const char *tainted = workspace_path(".", "tainted");
  if (!plan.is_recording && (*plan_text || *stamp_of(tainted)))
    append_words(tainted, WORDS(unit));
  if (gathers_evidence())
    examine_inputs(&bad);

  int status = run_command(&link, NULL, NULL);
  if (status == 0 && gathers_evidence() && *stamp_of(unit))
    note_as_seen(read_file(unit));
  /* Its inputs may have temporary names, so the driver's options stand for the command. */
  struct words identity = command_of_driver(&bad);
  words_add_all(&identity, WORDS(unit, plan.is_recording ? "good" : "bad"));
  struct step step = {.unit = unit,
                      .command = hash_of_bytes(join_words(identity)),
                      .plan = hash_of_text(plan_text),
                      .result = "",
                      .code = "",
                      .ending = status ? ENDED_REFUSED : ENDED_DONE,
                      .output = unit};
  command_save(step.command, &bad);
  step_append(workspace_path(".", "journal"), &step);
  return end_as(status);
}

int stand_in_for_lto(struct command given) {
  struct command command = given;
  command.arguments = (struct words){0};
  if (steers_lto())
    command.arguments = steering_flags(workspace_path("plans", "lto"));
  words_add_all(&command.arguments, given.arguments);
  become(&command);
}
