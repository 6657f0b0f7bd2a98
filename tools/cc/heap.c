/* The heap library defines malloc, so only a dynamic executable that measures memory gets it. A
   build need not repeat memory= when it links, so the inputs are asked too. */
#include "heap.h"

#include "abi/abi.h"
#include "base/cli.h"
#include "base/files.h"
#include "compiler.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef bool section_test(Elf *elf, Elf_Scn *section, const GElf_Shdr *header);

static bool has_memory_mark(Elf *elf, Elf_Scn *section, const GElf_Shdr *header) {
  size_t names;
  const char *name =
      elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);
  Elf_Data *data = name && strcmp(name, ".comment") == 0 ? elf_rawdata(section, NULL) : NULL;
  return data && data->d_buf &&
         memmem(data->d_buf, data->d_size, ABI_MEMORY_MARK, sizeof ABI_MEMORY_MARK);
}

static bool exports_allocator(Elf *elf, Elf_Scn *section, const GElf_Shdr *header) {
  Elf_Data *data = header->sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
  GElf_Sym symbol;
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
    const char *name = symbol.st_shndx ? elf_strptr(elf, header->sh_link, symbol.st_name) : NULL;
    if (name && is_among(name, "malloc calloc realloc free aligned_alloc memalign posix_memalign "))
      return true;
  }
  return false;
}

/* Of an object, a shared library or an archive's members. */
static bool has_section(int file, Elf *elf, section_test *test) {
  bool found = false;
  Elf_Cmd next = elf_kind(elf) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
  for (Elf *member; !found && (member = elf_begin(file, next, elf)); elf_end(member)) {
    found = has_section(file, member, test);
    next = elf_next(member);
  }
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
    found = gelf_getshdr(section, &header) && test(elf, section, &header);
  return found;
}

static bool is_regular_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static const char *find_library(const char *name, struct words folders) {
  for (size_t i = 0; i < folders.count; i++) {
    struct words files = name[0] == ':'
                             ? WORDS(name + 1, name + 1)
                             : WORDS(format_text("lib%s.so", name), format_text("lib%s.a", name));
    for (size_t k = 0; k < files.count; k++) {
      const char *path = format_text("%s/%s", folders.items[i], files.items[k]);
      if (is_regular_file(path))
        return path;
    }
  }
  return "";
}

static bool any_input(const struct request *request, struct words folders, section_test *test) {
  bool found = false;
  elf_version(EV_CURRENT);
  for (size_t i = 0; !found && i < request->inputs.count; i++) {
    const char *input = request->inputs.items[i];
    const char *path = has_prefix(input, "-l") ? find_library(input + 2, folders) : input;
    int file = is_regular_file(path) ? open(path, O_RDONLY) : -1;
    if (file < 0)
      continue;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    found = elf && has_section(file, elf, test);
    elf_end(elf);
    close(file);
  }
  return found;
}

/* Those of -L, then the compiler's, then the linker's own. */
static struct words all_library_folders(enum driver driver, const struct request *request) {
  static const char heading[] = "libraries: =";
  struct words folders = {0};
  words_add_all(&folders, request->library_folders);
  char *list = strstr(ask_compiler(driver, WORDS("-print-search-dirs")), heading);
  list = list ? list + strlen(heading) : NULL;
  for (const char *folder; (folder = strsep(&list, ":\n"));)
    words_add(&folders, folder);
  words_add_all(&folders, WORDS("/usr/local/lib64", "/usr/local/lib"));
  return folders;
}

/* Only the plugin reads config files, so it is given an empty source with them. */
static bool asks_for_memory(enum driver driver, struct words arguments) {
  struct words question = {0};
  for (size_t i = 0; i < arguments.count; i++) {
    const char *word = arguments.items[i];
    if (strncasecmp(word, PLUGIN_ARGUMENT "memory=", strlen(PLUGIN_ARGUMENT "memory=")) == 0)
      return true;
    if (strncasecmp(word, PLUGIN_ARGUMENT "config=", strlen(PLUGIN_ARGUMENT "config=")) != 0)
      continue;
    if (!question.count)
      words_add_all(&question, WORDS(format_text("-fplugin=%s", own_file("instr.so")), "-S", "-xc",
                                     "/dev/null", "-o", "-"));
    /* A pipe can be read only once. */
    if (is_regular_file(strchr(word, '=') + 1))
      words_add(&question, word);
  }
  return question.count && strstr(ask_compiler(driver, question), ABI_MEMORY_MARK);
}

bool needs_heap_library(enum driver driver, const struct request *request, struct words flags) {
  if (!request->links || request->is_shared || request->tells_linker_shared || request->is_static ||
      request->takes_static_libc || !request->has_start_files || request->sanitizes_heap ||
      request->wraps_dlsym)
    return false;
  if (!any_input(request, request->library_folders, has_memory_mark) &&
      !asks_for_memory(driver, flags) && !asks_for_memory(driver, request->arguments))
    return false;
  /* With lld or LTO, --as-needed would drop an allocator whose names the executable defined. */
  return !any_input(request, all_library_folders(driver, request), exports_allocator);
}
