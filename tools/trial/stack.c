#include "stack.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "shared/base/hash.h"
#include "shared/base/table.h"
#include "shared/spec/programs.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES_AT_A_TIME = 16 };

struct module {
  const char *path;
  Dwfl_Module *symbols; /* NULL if it cannot be read */
  Elf *elf;
  Dwarf_Addr bias;
  /* These are read when they are first needed. */
  struct table named_addresses, functions;
  struct address_ranges {
    struct address_range {
      Dwarf_Addr first, limit;
      Dwarf_Die entry;
    } * items;
    size_t count;
    bool is_read;
  } units, coverage_functions;
  Dwarf_Addr debug_bias;
};

/* The functions of one unit of debug information. */
struct unit_functions {
  uint64_t key;
  struct address_ranges ranges;
};

struct named_address {
  uint64_t key;
  struct stack stack;
};

struct kept_text {
  uint64_t key;
  const char *text;
};

static struct arena arena;
static struct table modules;

static int module_order(const void *left, const void *right) {
  return strcmp(((const struct module *)left)->path, ((const struct module *)right)->path);
}

static struct module *module_at(const char *path) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
  struct module module = {.path = path};
  struct module *known = table_find(&modules, hash_string(0, path), &module, module_order);
  if (known)
    return known;
  /* Or libdw would fetch debug information from the network. */
  if (getenv("DEBUGINFOD_URLS"))
    setenv("DEBUGINFOD_URLS", "", true);
  module.path = arena_string(&arena, path);
  Dwfl *session = dwfl_begin(&callbacks);
  module.symbols = dwfl_report_elf(session, module.path, path, -1, 0, true);
  dwfl_report_end(session, NULL, NULL);
  module.elf = module.symbols ? dwfl_module_getelf(module.symbols, &module.bias) : NULL;
  return table_add(&modules, &arena, hash_string(0, path), &module, sizeof module);
}

/* Whether a file's name, or a function's, starts with one of these. */
static bool is_named(const char *path, const char *names) {
  struct span list = span_of(names);
  for (struct span name; span_next_item(&list, &name);)
    if (strncmp(basename(path), name.begin, span_length(name)) == 0)
      return true;
  return false;
}

/* Without a clone's suffix, a symbol's version, or any parameters. */
static const char *short_name(const char *symbol) {
  char *plain = arena_copy(&arena, symbol, strcspn(symbol + !!*symbol, ".@") + !!*symbol);
  char *name = cplus_demangle_v3(plain, DMGL_NO_OPTS);
  if (!name)
    return plain;
  char *end = name;
  int depth = 0;
  bool in_operator = false;
  for (const char *at = name; *at; at++) {
    in_operator |= !depth && strncmp(at, "operator", strlen("operator")) == 0;
    depth += !in_operator && *at == '<';
    if (!depth)
      *end++ = *at;
    depth -= depth && *at == '>';
  }
  plain = arena_copy(&arena, name, (size_t)(end - name));
  free(name);
  return plain;
}

static void push(struct stack *stack, struct frame frame) {
  stack->frames = make_room(stack->frames, stack->count, sizeof frame);
  stack->frames[stack->count++] = frame;
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &(Dwarf_Attribute){0}));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &(Dwarf_Attribute){0}), &number);
  return number;
}

/* One pointer for each path. */
static const char *kept_path(const char *folder, const char *file) {
  static struct table paths;
  struct kept_text *path = keyed_row(
      &paths, hash_string(hash_string(0, folder ? folder : ""), file), sizeof *path, &arena);
  if (!path->text)
    path->text = folder ? ARENA_JOIN(&arena, folder, "/", file) : file;
  return path->text;
}

static void set_place(struct frame *frame, Dwarf_Die *unit, const char *file, int line) {
  const char *folder = file && *file != '/' ? text_of(unit, DW_AT_comp_dir) : NULL;
  frame->file = kept_path(folder, file ? file : "");
  frame->line = line;
  bool is_system_header = strstr(frame->file, "/usr/include/");
  frame->is_system =
      is_named(frame->module, "libc.so,libm.so,ld-linux,libstdc++,libgcc_s,libjemalloc") ||
      strstr(frame->file, "/include/c++/") || (is_system_header && strstr(frame->file, "/bits/"));
}

static bool has_code(Dwarf_Die *entry) {
  return dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges);
}

/* Adds the functions that were inlined at this address, and moves `frame` out to their caller. */
static void add_inlined(struct stack *stack, struct frame *frame, Dwarf_Die *unit, Dwarf_Die *scope,
                        Dwarf_Addr address) {
  Dwarf_Die child;
  for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
    bool holds = dwarf_haspc(&child, address) > 0;
    if (holds || (dwarf_tag(&child) == DW_TAG_lexical_block && !has_code(&child)))
      add_inlined(stack, frame, unit, &child, address);
    if (holds)
      break;
  }
  bool is_inlined = dwarf_tag(scope) == DW_TAG_inlined_subroutine;
  if (is_inlined || dwarf_tag(scope) == DW_TAG_subprogram)
    dwarf_decl_line(scope, &frame->first_line);
  if (!is_inlined)
    return;
  const char *name = text_of(scope, DW_AT_linkage_name);
  name = name ? name : text_of(scope, DW_AT_name);
  struct frame inlined = *frame;
  inlined.function = short_name(name ? name : "?");
  push(stack, inlined);
  frame->first_line = 0;
  Dwarf_Files *files = NULL;
  dwarf_getsrcfiles(unit, &files, NULL);
  set_place(frame, unit, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL),
            (int)number_of(scope, DW_AT_call_line));
}

static void add_range(struct address_ranges *ranges, struct address_range range) {
  ranges->items = make_room(ranges->items, ranges->count, sizeof range);
  ranges->items[ranges->count++] = range;
}

static const struct address_range *range_at(const struct address_ranges *ranges,
                                            Dwarf_Addr address) {
  for (size_t i = 0; i < ranges->count; i++)
    if (ranges->items[i].first <= address && address < ranges->items[i].limit)
      return &ranges->items[i];
  return NULL;
}

/* The linker leaves the functions that it has dropped at address zero. */
static void add_ranges_of(struct address_ranges *ranges, Dwarf_Die *entry) {
  struct address_range range = {.entry = *entry};
  Dwarf_Addr base;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(entry, next, &base, &range.first, &range.limit)) > 0;)
    if (range.first)
      add_range(ranges, range);
}

/* libdw's own search needs a table that Clang does not write. */
static void read_units(struct module *module) {
  module->units.is_read = true;
  Dwarf *dwarf = dwfl_module_getdwarf(module->symbols, &module->debug_bias);
  Dwarf_Die entry;
  for (Dwarf_CU *unit = NULL;
       dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
    add_ranges_of(&module->units, &entry);
}

/* A lambda's code is described inside its function's, and is not within it. */
static void read_functions(struct address_ranges *functions, Dwarf_Die *scope) {
  functions->is_read = true;
  Dwarf_Die child;
  for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
    int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram && has_code(&child))
      add_ranges_of(functions, &child);
    if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_module ||
        tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block)
      read_functions(functions, &child);
  }
}

static void add_lines(struct stack *stack, struct frame *frame, struct module *module) {
  if (!module->units.is_read)
    read_units(module);
  Dwarf_Addr address = frame->address + module->bias - module->debug_bias;
  const struct address_range *range = range_at(&module->units, address);
  Dwarf_Die unit = range ? range->entry : (Dwarf_Die){0};
  Dwarf_Line *line = range ? dwarf_getsrc_die(&unit, address) : NULL;
  if (!line || dwarf_lineno(line, &frame->line) != 0)
    return;
  set_place(frame, &unit, dwarf_linesrc(line, NULL, NULL), frame->line);
  /* With split DWARF, the unit has the lines, and its functions are in a file of their own. */
  Dwarf_Die split = {0};
  dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
  struct unit_functions *functions =
      keyed_row(&module->functions, (uintptr_t)unit.addr, sizeof *functions, &arena);
  if (!functions->ranges.is_read)
    read_functions(&functions->ranges, split.addr ? &split : &unit);
  const struct address_range *function = range_at(&functions->ranges, address);
  if (function)
    add_inlined(stack, frame, &unit, (Dwarf_Die *)&function->entry, address);
}

static struct stack name_address(struct module *module, uint64_t address) {
  struct stack stack = {0};
  struct frame frame = {.module = module->path, .address = address};
  set_place(&frame, NULL, NULL, 0);
  Dwarf_Addr at = address + module->bias;
  GElf_Sym entry;
  GElf_Off offset;
  const char *symbol =
      module->elf ? dwfl_module_addrinfo(module->symbols, at, &offset, &entry, NULL, NULL, NULL)
                  : NULL;
  char number[32];
  snprintf(number, sizeof number, "+0x%" PRIx64, address);
  bool is_in_symbol = symbol && offset < entry.st_size;
  frame.offset = is_in_symbol ? offset : address;
  frame.function =
      is_in_symbol ? short_name(symbol) : ARENA_JOIN(&arena, basename(module->path), number);
  /* libc's lines say little, and take longer to unpack than many a sweep to run. */
  if (module->elf && !is_named(module->path, "libc.so,ld-linux"))
    add_lines(&stack, &frame, module);
  push(&stack, frame);
  return stack;
}

static void pass_sanitizer(struct stack *stack) {
  bool in_program = false;
  for (size_t i = 0; i < stack->count; i++)
    in_program |= !stack->frames[i].is_system;
  stack->is_in_sanitizer |= !in_program;
}

/* Without instr's frames and the sanitizers'. One of the latter has no function. */
static struct stack frames_at(struct module *module, uint64_t address) {
  struct named_address *named = keyed_row(&module->named_addresses, address, sizeof *named, &arena);
  if (named->stack.frames || is_named(module->path, "libinstr.so,libinstr-"))
    return named->stack;
  if (is_named(module->path, "libasan.so,liblsan.so,libtsan.so,libubsan.so")) {
    push(&named->stack, (struct frame){0});
    return named->stack;
  }
  struct stack all = name_address(module, address);
  named->stack.frames = all.frames;
  for (const struct frame *frame = all.frames; frame < all.frames + all.count; frame++)
    if (is_named(frame->function, "__asan,__lsan,__tsan,__ubsan,__sanitizer,__interceptor_"))
      all.frames[named->stack.count++] = (struct frame){0};
    else if (!is_named(frame->function, "__instr_"))
      all.frames[named->stack.count++] = *frame;
  return named->stack;
}

struct raw_stack *raw_stack_new(struct arena *owner) {
  struct raw_stack *stack = arena_allocate(owner, sizeof *stack);
  stack->arena = owner;
  return stack;
}

void raw_stack_add(struct raw_stack *stack, struct file_place place) {
  if (stack->count % FRAMES_AT_A_TIME == 0) {
    struct file_place *more =
        arena_allocate(stack->arena, (stack->count + FRAMES_AT_A_TIME) * sizeof *more);
    stack->places = stack->count ? memcpy(more, stack->places, stack->count * sizeof *more) : more;
  }
  stack->places[stack->count++] = place;
  stack->hash = hash_string(hash_bytes(stack->hash, &place.address, sizeof place.address),
                            place.is_program ? "" : basename(place.module));
}

struct stack briefly_named_stack(const struct raw_stack *stack) {
  static struct frame *frames;
  free(frames);
  struct stack named = {0};
  struct module *module = NULL;
  for (size_t i = 0; i < stack->count; i++) {
    if (named.count && strcmp(named.frames[named.count - 1].function, "main") == 0)
      break;
    if (!i || stack->places[i].module != stack->places[i - 1].module)
      module = module_at(stack->places[i].module);
    struct stack more = frames_at(module, stack->places[i].address);
    for (size_t j = 0; j < more.count; j++)
      if (more.frames[j].function)
        push(&named, more.frames[j]);
      else
        pass_sanitizer(&named);
  }
  frames = named.frames;
  return named;
}

struct stack named_stack(struct raw_stack *stack) {
  if (stack && !stack->is_named) {
    stack->named = stack_copy(briefly_named_stack(stack), stack->arena);
    stack->is_named = true;
  }
  return stack ? stack->named : (struct stack){0};
}

static void read_coverage_functions(struct module *module) {
  module->coverage_functions.is_read = true;
  int count =
      module->elf && !is_system_path(module->path) ? dwfl_module_getsymtab(module->symbols) : 0;
  for (int i = 0; i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr address;
    const char *name =
        dwfl_module_getsym_info(module->symbols, i, &symbol, &address, NULL, NULL, NULL);
    if (name && (has_prefix(name, "__gcov_") || has_prefix(name, "gcov_do_dump") ||
                 has_prefix(name, "llvm_gcda_") || has_prefix(name, "__llvm_profile_")))
      add_range(&module->coverage_functions,
                (struct address_range){address - module->bias,
                                       .limit = address - module->bias + symbol.st_size});
  }
}

bool is_in_coverage_runtime(const struct raw_stack *stack) {
  struct module *module = NULL;
  for (size_t i = 0; i < stack->count; i++) {
    if (!i || stack->places[i].module != stack->places[i - 1].module)
      module = module_at(stack->places[i].module);
    if (!module->coverage_functions.is_read)
      read_coverage_functions(module);
    if (range_at(&module->coverage_functions, stack->places[i].address))
      return true;
  }
  return false;
}

struct stack stack_copy(struct stack stack, struct arena *owner) {
  size_t size = stack.count * sizeof *stack.frames;
  stack.frames = size ? memcpy(arena_allocate(owner, size), stack.frames, size) : NULL;
  return stack;
}
