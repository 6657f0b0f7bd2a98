/* A module's names, and where the run folder keeps them. A test suite starts one program thousands
   of times. So its first process writes a names file, and each later one gives only the key. */
#include "os/executable.h"
#include "os/system.h"
#include "process/module.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t fold_product(uint64_t left, uint64_t right) {
  __extension__ unsigned __int128 product = (unsigned __int128)left * right;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Every process does this, so it takes a third of the instructions of hash_bytes. No reader works
   out a key, so it may change from one release to the next. */
static uint64_t hash_section(uint64_t seed, struct span bytes) {
  enum { LANES = 4 };
  struct __attribute__((packed, may_alias)) step {
    uint64_t words[LANES][2];
  };
  /* Sections have many zero words, and a product with zero would lose the lane's earlier words.
     So each factor is mixed with a constant first. */
  const uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t lanes[LANES] = {odd * 3, odd * 5, odd * 7, odd * 9};
  const struct step *step = (const void *)bytes.begin;
  for (const struct step *end = step + span_length(bytes) / sizeof *step; step < end; step++)
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i++)
      lanes[i] = fold_product(step->words[i][0] ^ odd, step->words[i][1] ^ lanes[i]);
  uint64_t result[] = {lanes[0], lanes[1], lanes[2], lanes[3], span_length(bytes)};
  return hash_bytes(hash_bytes(seed, result, sizeof result), step,
                    span_length(bytes) % sizeof *step);
}

/* Slots and links hold distances, so their meaning also depends on where the sections are. */
uint64_t names_key(const struct abi_module *abi) {
  struct span records = section_of(&abi->records);
  struct span slots = section_of(&abi->slots);
  struct span links = section_of(&abi->links);
  struct span loops = section_of(&abi->loops);
  ptrdiff_t places[] = {slots.begin - records.begin, links.begin - records.begin,
                        loops.begin - records.begin};
  uint64_t key = hash_bytes(0, places, sizeof places);
  key = hash_section(hash_section(key, records), slots);
  return hash_section(hash_section(key, links), loops);
}

static const struct abi_slot *next_link(const struct abi_slot *use) {
  return use->next ? follow(&use->next) : NULL;
}

static void list_uses(struct module_names *names, const struct abi_module *abi) {
  const char *records = follow(&abi->records.start);
  const struct abi_slot *slots = follow(&abi->slots.start);
  const struct abi_slot *loops = follow(&abi->loops.start);
  size_t slot_count = entries_in(&abi->slots);
  /* A loop's use takes the room of its slot, which has none. */
  size_t room = slot_count;
  for (size_t i = 0; span_length(section_of(&abi->links)) && i < slot_count; i++)
    for (const struct abi_slot *use = next_link(slots + i); use && slots[i].record;
         use = next_link(use))
      room++;
  struct slot_use *uses = permanent_allocate(room * sizeof *uses);
  struct slot_use *next = uses;
  for (size_t i = 0; i < slot_count; i++)
    for (const struct abi_slot *use = slots + i; use && use->record; use = next_link(use))
      *next++ = (struct slot_use){(uint32_t)i, (uint32_t)((char *)follow(&use->record) - records)};
  for (const struct abi_slot *loop = loops; loop < loops + entries_in(&abi->loops); loop++)
    *next++ = (struct slot_use){(uint32_t)first_slot_of_loop(abi, loop),
                                (uint32_t)((char *)follow(&loop->record) - records)};
  names->use_count = (size_t)(next - uses);
  __atomic_store_n(&names->uses, uses, __ATOMIC_RELEASE);
}

const struct module_names *names_of(struct module *module) {
  if (!module->names.uses)
    list_uses(&module->names, module->abi);
  return &module->names;
}

void names_start(struct module *module) {
  struct span records = module->names.records = section_of(&module->abi->records);
  if (is_lasting_constant(records.begin))
    return;
  names_of(module);
  char *copy = required(arena_copy(permanent_arena(), records.begin, span_length(records)));
  module->names.records = (struct span){copy, copy + span_length(records)};
}

struct record lasting_record(const struct module *module, const int32_t *distance) {
  struct span rest = module->names.records;
  rest.begin += (char *)follow(distance) - (char *)follow(&module->abi->records.start);
  struct record record;
  record_next(&rest, &record);
  return record;
}

static struct chunk *create_chunk(const struct module *module, size_t packed_size) {
  struct chunk *chunk = required(
      chunk_create(CHUNK_NAMES, module->blocks.module, sizeof(struct names_payload) + packed_size));
  ((struct names_payload *)(chunk + 1))->key = module->key;
  return chunk;
}

static struct chunk *packed_names(struct module *module) {
  if (!module->packed_names) {
    struct chunk *chunk = create_chunk(module, names_pack_limit(names_of(module)));
    struct names_payload *payload = (void *)(chunk + 1);
    chunk_shrink(chunk,
                 (size_t)(names_pack(&module->names, payload->packed) - (unsigned char *)payload));
    module->packed_names = chunk;
  }
  return module->packed_names;
}

static int write_names_file(long file, void *module) {
  struct chunk *chunk = packed_names(module);
  chunk->checksum = chunk_checksum(chunk);
  return write_all(file, chunk, sizeof *chunk + chunk->payload_size, 0);
}

/* A file that another user keeps from us, or that a power cut left empty, is no use. */
static bool is_usable(const char *path) {
  struct stat status = {0};
  return SYSTEM(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISREG(status.st_mode) && status.st_size > 0 &&
         SYSTEM(faccessat, AT_FDCWD, path, R_OK) == 0;
}

/* Processes that start together may each write the file. It is the same whichever comes last. */
static bool provide_names_file(struct module *module) {
  char buffer[FILE_NAME_SIZE];
  struct sink sink = sink_into(buffer, sizeof buffer);
  sink_unsigned(&sink, module->key);
  sink_text(&sink, NAMES_SUFFIX);
  const char *name = sink_string(&sink);
  struct new_file file = {
      .name = name, .fill = write_names_file, .context = module, .writer = store->stem};
  return is_usable(ARENA_JOIN(permanent_arena(), store->folder.path, "/", name)) ||
         run_folder_put(&store->folder, &file, permanent_arena()) == 0;
}

/* Names of up to a page take no more room than a key would. And a process that has a folder to
   itself keeps its own, so that its file is whole alone. */
static bool should_share(const struct module *module) {
  return (store->folder.chosen || process->forked) &&
         span_length(module->names.records) > page_size();
}

void names_publish(struct module *module) {
  bool has_own_file = store->path && !store_is_borrowed();
  bool needs_names = has_own_file && !(should_share(module) && provide_names_file(module));
  if (!needs_names && !module->key_only)
    module->key_only = create_chunk(module, 0);
  module->stored = needs_names ? packed_names(module) : module->key_only;
  chunk_publish(module->stored);
}
