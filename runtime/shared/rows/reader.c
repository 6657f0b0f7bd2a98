#include "shared/rows/reader.h"

#include "abi/heap.h"
#include "shared/rows/packing.h"
#include "shared/rows/reading.h"

#include <string.h>

const char profile_is_truncated[] = "the file is truncated";

static bool is_known(const struct chunk *chunk) { return chunk->kind <= CHUNK_TREE; }

/* Ledgers have the lowest number, so the names that trees need are read first. */
static int chunk_order(const void *left, const void *right) {
  const struct chunk *a = left;
  const struct chunk *b = right;
  int order = COMPARE_NUMBERS(a->module, b->module);
  return order ? order : COMPARE_NUMBERS(a->kind, b->kind);
}

static const char *read_sorted(struct reading *reading, const struct chunk *const *chunks,
                               size_t count) {
  const char *problem = NULL;
  for (size_t first = 0, end = 0; !problem && first < count; first = end) {
    const struct chunk *chunk = chunks[end++];
    if (!is_known(chunk)) {
      pass_over(reading, "chunk", chunk->kind);
    } else if (chunk->kind == CHUNK_LEDGER) {
      problem = read_ledger(reading, chunk);
    } else {
      while (end < count && chunks[end]->module == chunk->module && is_known(chunks[end]))
        end++;
      problem = (is_tree(chunk) ? read_tree : read_module)(reading, chunks + first, end - first);
    }
  }
  if (!problem && reading->tallies)
    read_edges(reading);
  if (reading->snapshot)
    reading->snapshot->arena.failed |= reading->scratch.failed;
  arena_free(&reading->scratch);
  return problem;
}

static const char *describe_heap_gap(uint32_t gap) {
  static const char *const reasons[HEAP_GAP_COUNT] = {
      [HEAP_NO_GAP] = "",
      [HEAP_STATIC] = "the program is static, so only allocators called by name count",
      [HEAP_NOT_LINKED] = ("only allocators called by name count; link the executable with "
                           "instr-gcc and memory=, and with no sanitizer or other allocator"),
      [HEAP_OTHER_MALLOC] = "another malloc comes first, so only allocators called by name count",
      [HEAP_OTHER_NEW] = "operator new has been replaced, and counts only where it calls malloc",
      [HEAP_LOADED_APART] = "what a library allocates after dlmopen or RTLD_DEEPBIND is not seen",
      [HEAP_NO_ROOM] = "there was no memory to keep the sizes of all blocks, so the peak is low"};
  return gap < HEAP_GAP_COUNT ? reasons[gap] : "a later release of instr knows why";
}

static void add_process(struct snapshot *snapshot, const struct profile_header *header,
                        uint64_t flags, enum process_state seen) {
  uint32_t ending = flags & PROFILE_FINISHED ? END_UNSEEN : header->ending;
  char messages[sizeof header->log.text] = {0};
  memcpy(messages, header->log.text, sizeof messages - 1);
  struct process_row row = {
      .program = header->program,
      .host = header->host,
      .test = header->test,
      .messages = messages,
      .pid = header->pid,
      .started = header->started,
      .elapsed = add_counts(0, header->elapsed),
      .memory_partial = describe_heap_gap(header->heap_gap),
      .heap_peak = add_counts(0, header->heap_peak),
      .heap_total = add_counts(0, header->heap_total),
      .origin = header->origin <= STARTED_BY_FORK ? header->origin : STARTED_SOMEHOW,
      .ending = ending <= ENDED_BY_SIGNAL ? ending : END_UNSEEN,
      .state = seen,
      .exit_status = ending == ENDED_BY_EXIT_CALL ? header->exit_status & UINT8_MAX : 0,
      .heap_followed = header->heap_followed,
      .finished = flags & PROFILE_FINISHED,
      .complete = !(flags & PROFILE_INCOMPLETE),
  };
  settle_state(&row);
  snapshot_add(snapshot, &processes_kind, &row);
}

const char *profile_read_chunks(struct snapshot *snapshot, const struct profile_header *header,
                                enum process_state seen, void **chunks, size_t count) {
  sort_rows(chunks, count, chunk_order);
  const struct chunk *const *sorted = (const struct chunk *const *)chunks;
  uint64_t flags = header->flags;
  struct reading reading = {.pid = header->pid,
                            .resets = header->resets,
                            .suspicion = header->started |
                                         (flags & PROFILE_FINISHED ? 0 : UINT64_C(1) << 62)};
  /* A first pass only checks, so that a damaged file adds nothing. */
  struct reading check = reading;
  const char *problem = read_sorted(&check, sorted, count);
  if (problem)
    return problem;
  add_process(snapshot, header, flags, seen);
  reading.snapshot = snapshot;
  reading.has_edges = check.has_edges;
  return read_sorted(&reading, sorted, count);
}

static const char *check_header(const struct profile_header *header, size_t size) {
  if (size == 0)
    return "the file is truncated: it is empty";
  size_t magic_size = size < sizeof header->magic ? size : sizeof header->magic;
  if (memcmp(header->magic, PROFILE_MAGIC, magic_size) != 0)
    return "the file is corrupt, or is not instr data: it starts with the wrong bytes";
  if (size >= offsetof(struct profile_header, pid) && header->version > PROFILE_VERSION)
    return "the file has a newer format version than this instr reads";
  if (size < PROFILE_ALIGNMENT)
    return profile_is_truncated;
  if (header->checksum != header_checksum(header) || header->program[PROFILE_NAME_SIZE - 1] ||
      header->host[PROFILE_NAME_SIZE - 1] || header->started > INT64_MAX ||
      header->test[PROFILE_TEST_SIZE - 1] || header->flags > PROFILE_ALL_FLAGS)
    return "the file is corrupt: its header is damaged";
  return NULL;
}

static size_t align_chunk(size_t size) {
  return (size + PROFILE_ALIGNMENT - 1) / PROFILE_ALIGNMENT * PROFILE_ALIGNMENT;
}

static size_t find_chunks(const char *bytes, size_t size, void **chunks) {
  size_t count = 0;
  size -= size % PROFILE_ALIGNMENT;
  for (size_t offset = PROFILE_ALIGNMENT; offset < size;) {
    const struct chunk *chunk = (const void *)(bytes + offset);
    bool valid = chunk->kind >= CHUNK_MODULE &&
                 chunk->payload_size <= size - offset - sizeof *chunk &&
                 chunk->checksum == chunk_checksum(chunk);
    if (valid)
      chunks[count++] = (void *)chunk;
    offset += valid ? align_chunk(sizeof *chunk + chunk->payload_size) : PROFILE_ALIGNMENT;
  }
  return count;
}

static const char *unpack_modules(void **chunks, size_t count, struct arena *scratch) {
  for (size_t i = 0; i < count; i++)
    if (((struct chunk *)chunks[i])->kind == CHUNK_PACKED_MODULE &&
        !(chunks[i] = module_unpack(chunks[i], scratch)))
      return scratch->failed ? OUT_OF_MEMORY : "the file is corrupt: a function name is damaged";
  return NULL;
}

const char *profile_read_file(struct snapshot *snapshot, const void *bytes, size_t size,
                              process_probe *probe) {
  const struct profile_header *header = bytes;
  const char *problem = check_header(header, size);
  if (problem)
    return problem;
  /* This comes first, or a process that finished meanwhile would seem to have died. */
  enum process_state seen = probe ? probe(header) : STATE_UNKNOWN;
  uint64_t expected = atomic_load(&header->completed_chunks);
  struct arena scratch = {0};
  void **chunks = arena_allocate(&scratch, size / PROFILE_ALIGNMENT * sizeof *chunks);
  if (!chunks)
    return OUT_OF_MEMORY;
  /* The file may be much longer than the part that is in use. */
  uint64_t used = header->reserved_size;
  size_t count = find_chunks(bytes, used < size ? used : size, chunks);
  if (count >= expected)
    problem = unpack_modules(chunks, count, &scratch);
  else if (size < header->reserved_size)
    problem = profile_is_truncated;
  else
    problem = "the file is corrupt: a part of it fails its checksum";
  problem = problem ? problem : profile_read_chunks(snapshot, header, seen, chunks, count);
  arena_free(&scratch);
  return problem;
}
