/* usage: large_run FOLDER PROCESSES FUNCTIONS
   Writes a run folder as that many processes of one program would leave it. */
#include "abi/record.h"
#include "shared/rows/packing.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS_IN_A_FILE = 50, LONGEST_RECORD = 160, NAMES_KEY = 1 };

static size_t size_on_disk(const struct chunk *chunk) {
  return chunk_span(chunk, PROFILE_ALIGNMENT);
}

static struct chunk *new_chunk(enum chunk_kind kind, size_t payload_size) {
  struct chunk head = {.kind = kind, .module = 1, .payload_size = payload_size};
  struct chunk *chunk = calloc(1, size_on_disk(&head));
  if (!chunk)
    err(1, "calloc");
  *chunk = head;
  return chunk;
}

static uint64_t scrambled(uint64_t number) { return hash_bytes(0, &number, sizeof number); }

/* C++ names in no helpful order. Every other function is an inline one. */
static struct module_names make_names(size_t functions) {
  struct slot_use *uses = calloc(functions, sizeof *uses);
  char *records = calloc(functions, LONGEST_RECORD);
  if (!uses || !records)
    err(1, "calloc");
  size_t used = 0;
  for (size_t i = 0; i < functions; i++) {
    size_t file = i / FUNCTIONS_IN_A_FILE;
    unsigned space = (unsigned)scrambled(file);
    unsigned name = (unsigned)scrambled(~i);
    uses[i] = (struct slot_use){(uint32_t)i, (uint32_t)used};
    used += (size_t)sprintf(
        records + used,
        "%c%s%c/src/project/file_%zu.cc%c%zu%cn%08x::f%08x%c_ZN9n%08x9f%08xEi%c%c%c",
        RECORD_FUNCTION, i % 2 ? (char[]){RECORD_ONE_DEFINITION, 0} : "", 0, file, 0,
        i % FUNCTIONS_IN_A_FILE + 1, 0, space, name, 0, space, name, 0, 0, 0);
  }
  return (struct module_names){{records, records + used}, uses, functions};
}

/* With no names, the chunk refers to the names file. */
static struct chunk *make_module(const struct module_names *names) {
  struct chunk *module =
      new_chunk(CHUNK_NAMES, sizeof(struct names_payload) + (names ? names_pack_limit(names) : 0));
  struct names_payload *payload = (void *)(module + 1);
  payload->key = NAMES_KEY;
  if (names)
    module->payload_size = (size_t)(names_pack(names, payload->packed) - (unsigned char *)payload);
  module->checksum = chunk_checksum(module);
  return module;
}

static void write_names_file(const char *folder, size_t functions) {
  struct module_names names = make_names(functions);
  struct chunk *module = make_module(&names);
  char path[4096];
  snprintf(path, sizeof path, "%s/%d" NAMES_SUFFIX, folder, NAMES_KEY);
  FILE *file = fopen(path, "w");
  if (!file || !fwrite(module, chunk_span(module, 1), 1, file) || fclose(file) != 0)
    err(1, "%s", path);
  free(module);
  free((void *)names.uses);
  free((void *)names.records.begin);
}

/* As in real programs, a few are hot, and many have the same small count or none. */
static struct chunk *make_counts(size_t functions) {
  struct chunk *counts = new_chunk(CHUNK_COUNTS, functions * sizeof(uint64_t));
  for (size_t i = 0; i < functions; i++)
    counts->payload[i] = (scrambled(i) >> 40) >> scrambled(i) % 32;
  counts->checksum = chunk_checksum(counts);
  return counts;
}

static void write_process(const char *folder, unsigned rank, const struct chunk *module,
                          const struct chunk *counts) {
  union {
    char page[PROFILE_ALIGNMENT];
    struct profile_header header;
  } first = {{0}};
  struct profile_header *header = &first.header;
  *header = (struct profile_header){.magic = PROFILE_MAGIC,
                                    .version = PROFILE_VERSION,
                                    .pid = 1000 + rank % 16,
                                    .started = UINT64_C(1700000000000000) + rank,
                                    .program = "solver",
                                    .flags = PROFILE_FINISHED,
                                    .completed_chunks = 2};
  header->reserved_size = sizeof first + size_on_disk(module) + size_on_disk(counts);
  snprintf(header->host, sizeof header->host, "node%u", rank / 16);
  header->checksum = header_checksum(header);
  char path[4096];
  snprintf(path, sizeof path, "%s/solver-%s-%u-%llu" PROFILE_SUFFIX, folder, header->host,
           header->pid, (unsigned long long)header->started);
  FILE *file = fopen(path, "w");
  if (!file || !fwrite(&first, sizeof first, 1, file) ||
      !fwrite(module, size_on_disk(module), 1, file) ||
      !fwrite(counts, size_on_disk(counts), 1, file) || fclose(file) != 0)
    err(1, "%s", path);
}

int main(int argc, char **argv) {
  if (argc != 4)
    errx(2, "usage: large_run FOLDER PROCESSES FUNCTIONS");
  size_t functions = strtoul(argv[3], NULL, 10);
  write_names_file(argv[1], functions);
  struct chunk *module = make_module(NULL);
  struct chunk *counts = make_counts(functions);
  for (unsigned rank = 0; rank < strtoul(argv[2], NULL, 10); rank++)
    write_process(argv[1], rank, module, counts);
  free(module);
  free(counts);
  return 0;
}
